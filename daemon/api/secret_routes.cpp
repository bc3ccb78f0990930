#include <fmt/format.h>

#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/secrets.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/names.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

Response list_secrets(Services& services, const Request& request) {
  SecretList list;
  for (const SecretEntry& entry :
       services.readers.read([&](Database& db) { return store::list_secrets(db, request.org); })) {
    list.secrets.push_back({entry.name, entry.updated_at});
  }
  return Response::json(list);
}

struct PutSecret {
  const Request& request;
  std::string name;
  std::string value;

  Json operator()(Transaction& tx) const {
    store::put_secret(tx.db, request.org, {name, tx.now.wall}, tx.vault.seal(value));
    return Json{{"name", name}};
  }
};

Response set_secret(Services& services, const Request& request) {
  const Json body = request.json_with({"value"});
  const std::string& name = request.parameter("name");
  const std::string value = required_string(body, "value");
  check_secret(name, value);
  return Response::json(write_once(services, request, PutSecret{request, name, value}));
}

struct DeleteSecret {
  const Request& request;
  std::string name;

  Json operator()(Transaction& tx) const {
    if (!store::delete_secret(tx.db, request.org, name)) {
      throw not_found(fmt::format("No secret '{}': `flowctl secret list` shows them", name));
    }
    return Json{{"name", name}, {"deleted", true}};
  }
};

Response remove_secret(Services& services, const Request& request) {
  const std::string& name = request.parameter("name");
  return Response::json(write_once(services, request, DeleteSecret{request, name}));
}

}  // namespace

void add_secret_routes(Router& router, Services& services) {
  router.add("GET", "/v1/secrets", Access::kAdmin, services.bind(list_secrets));
  router.add("PUT", "/v1/secrets/{name}", Access::kAdmin, services.bind(set_secret));
  router.add("DELETE", "/v1/secrets/{name}", Access::kAdmin, services.bind(remove_secret));
}

}  // namespace flow
