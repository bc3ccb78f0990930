#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "daemon/api/authentication.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/process/config.hpp"
#include "daemon/process/lifetime.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

/// Files may come and go meanwhile.
std::int64_t disk_bytes_below(const std::filesystem::path& folder) {
  constexpr std::int64_t kBlockBytes = 512;
  std::int64_t bytes = 0;
  std::error_code gone;
  for (std::filesystem::directory_iterator entry(folder, gone), end; entry != end;
       entry.increment(gone)) {
    struct stat status{};
    if (::lstat(entry->path().c_str(), &status) != 0) continue;
    bytes += status.st_blocks * kBlockBytes;
    if (S_ISDIR(status.st_mode)) bytes += disk_bytes_below(entry->path());
  }
  return bytes;
}

Response report_daemon_status(Services& services, DaemonView status) {
  status.runs_in_flight =
      services.readers.read([](Database& db) { return store::count_runs_in_flight(db); });
  status.disk_bytes = disk_bytes_below(services.home.path());
  return Response::json(status);
}

Response stop_this_daemon(Services& services, Lifetime& lifetime, const Request& request) {
  const std::string reason = optional_string(request.json(), "reason").value_or("stop");
  if (reason != "stop" && reason != "restart" && reason != "upgrade") {
    throw invalid("'reason' must be stop, restart or upgrade");
  }
  const bool by_hand = !services.config.on_demand;
  const StopCause cause = reason == "stop" ? StopCause::kStop : StopCause::kRestart;
  const bool stopping =
      reason != "upgrade" ||
      (!by_hand && (is_from_newer_flowctl(request) || is_from_freer_flowctl(request)));
  const bool restarts_itself = stopping && by_hand && cause == StopCause::kRestart;
  Response response = Response::json(StopReply{stopping, restarts_itself});
  if (!stopping) return response;
  if (cause == StopCause::kStop || restarts_itself) set_stop_mark(services.home);
  response.afterwards = [&lifetime, cause] { lifetime.request(cause); };
  return response;
}

Response list_all_routes(const Router& router) {
  Json routes = Json::array();
  for (const Route& route : router.routes()) {
    routes.push_back({{"method", route.method},
                      {"path", route.pattern},
                      {"scope", name_of(route.access)},
                      {"socket_only", route.socket_only},
                      {"max_body_bytes", route.max_body}});
  }
  return Response::json({{"version", FLOW_VERSION}, {"routes", std::move(routes)}});
}

}  // namespace

void add_daemon_routes(Router& router, Services& services, Lifetime& lifetime,
                       const std::vector<std::string>& addresses) {
  const DaemonView unchanging{.pid = ::getpid(),
                              .version = FLOW_VERSION,
                              .home = services.home.path(),
                              .started_at = wall_now(),
                              .on_demand = services.config.on_demand,
                              .listen = addresses,
                              .workers = services.config.workers};
  router.add("GET", "/v1/daemon", Access::kAdmin, [&services, unchanging](const Request&) {
    return report_daemon_status(services, unchanging);
  });
  router.add({.method = "POST",
              .pattern = "/v1/daemon/stop",
              .handler = services.bind(stop_this_daemon, std::ref(lifetime)),
              .socket_only = true});
  router.add("GET", "/healthz", Access::kPublic,
             [](const Request&) { return Response::json({{"status", "ok"}}); });
  router.add("GET", "/v1", Access::kRead,
             [&router](const Request&) { return list_all_routes(router); });
}

}  // namespace flow
