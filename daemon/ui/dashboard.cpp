#include "daemon/ui/dashboard.hpp"

#include <fmt/format.h>

#include <memory>

#include "daemon/base/log.hpp"
#include "daemon/ui/site.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

Duration read_link_lifetime(const Json& body) {
  const Duration lifetime = parse_duration(json_as_text(body.value("expires_in", Json("12h"))));
  if (lifetime == Duration::zero()) throw invalid("A link must last longer than 0 seconds");
  return lifetime;
}

std::int64_t read_dashboard_port(const Json& body) {
  const std::int64_t port = optional_integer(body, "port").value_or(0);
  if (port < 0 || port > UINT16_MAX) throw invalid("A port is a number from 1 to 65535");
  return port;
}

class Dashboard {
 public:
  Dashboard(const Router& api, HttpServer& server) : api_(api), server_(server) {}

  Response make_link(const Request& request) {
    const Json body = request.json();
    require_known_keys(body, {"expires_in", "port", "user"});
    const LinkGrant grant{optional_string(body, "user").value_or("the daemon's user"), request.org,
                          wall_now() + read_link_lifetime(body)};
    const std::scoped_lock lock(mutex_);
    if (!site_) site_ = std::make_unique<DashboardSite>(api_);
    const std::string origin = "http://" + address_with(read_dashboard_port(body));

    log_event("dashboard_link_made",
              {{"origin", origin}, {"expires_at", format_time(grant.expires_at)}});
    return Response::json(DashboardLink{origin + site_->link(grant),
                                        origin + site_->launch_path(grant), grant.expires_at},
                          201);
  }

 private:
  /// Port 0 is any: one that is open already, or else the system's choice.
  std::string address_with(std::int64_t port) {
    const std::string wanted = fmt::format("127.0.0.1:{}", port);
    for (const std::string& address : addresses_) {
      if (port == 0 || address == wanted) return address;
    }
    TcpSocket opened = listen_tcp(wanted);
    server_.add(site_->listener_on(std::move(opened.socket)));
    return addresses_.emplace_back(std::move(opened.address));
  }

  const Router& api_;
  HttpServer& server_;
  std::mutex mutex_;
  std::unique_ptr<DashboardSite> site_;
  std::vector<std::string> addresses_;
};

}  // namespace

void add_dashboard_routes(Router& router, Services& services) {
  router.add({.method = "POST",
              .pattern = "/v1/ui",
              .handler = std::bind_front(&Dashboard::make_link,
                                         std::make_shared<Dashboard>(router, services.server)),
              .socket_only = true});
}

}  // namespace flow
