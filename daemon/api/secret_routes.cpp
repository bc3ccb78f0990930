#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "daemon/api/routes.hpp"
#include "daemon/api/write.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/secrets.hpp"
#include "daemon/store/vault.hpp"
#include "shared/error.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

/// Well inside what Linux allows one variable.
constexpr std::size_t kMaxSecretBytes = std::size_t{64} << 10;

void check_secret(const std::string& name, const std::string& value) {
  const bool is_variable_name =
      !name.empty() && !absl::ascii_isdigit(static_cast<unsigned char>(name.front())) &&
      std::ranges::all_of(name, [](unsigned char c) { return absl::ascii_isalnum(c) || c == '_'; });
  if (!is_variable_name) {
    throw invalid(fmt::format(
        "'{}' cannot name a secret, which is a variable: use letters, digits and '_'", name));
  }
  if (value.size() > kMaxSecretBytes || value.find('\0') != std::string::npos) {
    throw invalid("A secret is text of at most 64 KiB, with no NUL: encode binary data as base64");
  }
}

Response list_secrets(Services& services, const Request& request) {
  Json secrets = Json::array();
  for (const SecretEntry& entry :
       services.readers.read([&](Database& db) { return store::list_secrets(db, request.org); })) {
    secrets.push_back({{"name", entry.name}, {"updated_at", format_time(entry.updated_at)}});
  }
  return Response::json({{"secrets", std::move(secrets)}});
}

Response set_secret(Services& services, const Request& request) {
  const Json body = request.json();
  require_known_keys(body, {"value"});
  const std::string& name = request.parameter("name");
  const std::string value = required_string(body, "value");
  check_secret(name, value);
  return Response::json(write_once(services, request, [&](Transaction& tx) {
    store::put_secret(tx.db, request.org, {name, tx.now.wall}, tx.vault.seal(value));
    return Json{{"name", name}};
  }));
}

Response remove_secret(Services& services, const Request& request) {
  const std::string& name = request.parameter("name");
  return Response::json(write_once(services, request, [&](Transaction& tx) {
    if (!store::delete_secret(tx.db, request.org, name)) {
      throw not_found(fmt::format("No secret '{}': `flowctl secret list` shows them", name));
    }
    return Json{{"name", name}, {"deleted", true}};
  }));
}

}  // namespace

void add_secret_routes(Router& router, Services& services) {
  const auto with = [&](auto handler) { return std::bind_front(handler, std::ref(services)); };
  router.add("GET", "/v1/secrets", Access::kAdmin, with(list_secrets));
  router.add("PUT", "/v1/secrets/{name}", Access::kAdmin, with(set_secret));
  router.add("DELETE", "/v1/secrets/{name}", Access::kAdmin, with(remove_secret));
}

}  // namespace flow
