#include "daemon/api/routes.hpp"
#include "daemon/upkeep/backup.hpp"
#include "daemon/upkeep/prune.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

Response post_prune(Services& services, const Request& request) {
  const Json body = request.json_with({"older_than", "all_orgs", "force"});
  if (!body.contains("older_than")) throw invalid("'older_than' is required, as in \"30d\"");
  const WallTime now = wall_now();
  PruneScope scope{
      .org = optional_flag(body, "all_orgs") ? std::nullopt : std::optional(request.org),
      .until = now - parse_duration(json_as_text(body.at("older_than")))};
  if (!optional_flag(body, "force")) {
    for (const auto& [flow, expiry] : own_expiries(services.readers, now))
      scope.own_until[flow] = std::min(expiry, scope.until);
  }
  const Pruned pruned = prune_history(services.engine, services.readers, services.logs, scope, now);
  return Response::json(
      PruneReply{pruned.runs, pruned.deliveries, pruned.kept_for_keys, pruned.kept_for_flows});
}

Response post_backup(Services& services, const Request& request) {
  const Json body = request.json_with({"path"});
  const std::string path = required_string(body, "path");
  const WrittenBackup backup = write_backup(services.home, services.logs, path);
  return Response::json(BackupReply{path, backup.bytes, backup.missing_logs});
}

}  // namespace

void add_upkeep_routes(Router& router, Services& services) {
  router.add("POST", "/v1/prune", Access::kAdmin, services.bind(post_prune));
  router.add({.method = "POST",
              .pattern = "/v1/backup",
              .access = Access::kAdmin,
              .handler = services.bind(post_backup),
              .socket_only = true});
}

}  // namespace flow
