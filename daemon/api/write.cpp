#include "daemon/api/write.hpp"

#include "daemon/engine/engine.hpp"
#include "daemon/engine/once.hpp"
#include "shared/bytes.hpp"
#include "shared/json.hpp"

namespace flow {

std::string request_key(const Request& request) {
  if (request.request_id.empty()) return "";
  constexpr std::size_t kCallerHashBytes = 8;
  const std::string caller =
      request.org + '\n' + request.token_name + '\n' + request.method + request.path;
  return request.request_id + to_hex(digest(caller).substr(0, kCallerHashBytes));
}

Json write_once(Services& services, const Request& request,
                const std::function<Json(Transaction&)>& work) {
  return services.engine.submit(
      [&](Transaction& tx) { return once(tx, request_key(request), [&] { return work(tx); }); });
}

}  // namespace flow
