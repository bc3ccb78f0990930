#include "daemon/api/write_once.hpp"

#include "daemon/engine/engine.hpp"
#include "daemon/engine/resent_requests.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {

std::string request_key(const Request& request) {
  if (request.request_id.empty()) return "";
  constexpr std::size_t kCallerHashBytes = 8;
  const std::string caller =
      request.org + '\n' + request.token_name + '\n' + request.method + request.path;
  return request.request_id + to_hex(digest(caller).substr(0, kCallerHashBytes));
}

struct WriteOnce {
  const Request& request;
  const OperationRef<Json>& work;

  Json operator()(Transaction& tx) const {
    request.require_caller();
    return unless_resent(tx, request_key(request), [&] { return work(tx); });
  }
};

Json write_once(Services& services, const Request& request, const OperationRef<Json>& work) {
  return services.engine.submit(WriteOnce{request, work});
}

struct KeepVerdict {
  int status;
  const OperationRef<Verdict>& work;

  Json operator()(Transaction& tx) const {
    const Verdict verdict = work(tx);
    const auto* refusal = std::get_if<Error>(&verdict);
    if (refusal != nullptr)
      return {{"status", http_status(refusal->kind())}, {"body", refusal->to_json()}};
    return {{"status", status}, {"body", std::get<Json>(verdict)}};
  }
};

Response write_or_refuse(Services& services, const Request& request, int status,
                         const OperationRef<Verdict>& work) {
  const Json kept = write_once(services, request, KeepVerdict{status, work});
  if (kept.at("status") == status) return Response::json(kept.at("body"), status);
  return Response::error(Error::from_json(error_kind_for(kept.at("status")), kept.at("body")));
}

}  // namespace flow
