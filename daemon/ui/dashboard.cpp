#include "daemon/ui/dashboard.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <memory>
#include <system_error>

#include "daemon/base/log.hpp"
#include "daemon/ui/site.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/admin.hpp"
#include "shared/protocol/home.hpp"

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

std::string loopback_address(std::int64_t port) { return fmt::format("127.0.0.1:{}", port); }

/// Open tabs and bookmarks then outlast a restart, and need only a new link.
TcpSocket listen_where_it_was(const std::string& port_file) {
  constexpr std::size_t kLongestPortFile = 16;
  try {
    return listen_tcp(loopback_address(std::stoi(read_file(port_file, kLongestPortFile))));
  } catch (const std::exception&) {
    return listen_tcp(loopback_address(0));  // There was none, or another program has it now.
  }
}

void remember_port(const std::string& port_file, const std::string& address) {
  try {
    write_all(open_file(port_file, O_WRONLY | O_CREAT | O_TRUNC).get(),
              address.substr(address.rfind(':') + 1));
  } catch (const std::system_error& error) {
    // On a full disk, the dashboard is wanted all the more.
    log_event("dashboard_port_not_saved", {{"error", error.what()}});
  }
}

class Dashboard {
 public:
  Dashboard(const Router& api, HttpServer& server, const Home& home)
      : api_(api), server_(server), port_file_(home.file("dashboard.port")) {}

  Response make_link(const Request& request) {
    const Json body = request.json_with({"expires_in", "port", "user"});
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
  /// Port 0 is any: one that is open already, or else the last daemon's if that is free.
  std::string address_with(std::int64_t port) {
    for (const std::string& address : addresses_) {
      if (port == 0 || address == loopback_address(port)) return address;
    }
    TcpSocket opened =
        port == 0 ? listen_where_it_was(port_file_) : listen_tcp(loopback_address(port));
    remember_port(port_file_, opened.address);
    server_.add(site_->listener_on(std::move(opened.socket)));
    return addresses_.emplace_back(std::move(opened.address));
  }

  const Router& api_;
  HttpServer& server_;
  std::string port_file_;
  std::mutex mutex_;
  std::unique_ptr<DashboardSite> site_;
  std::vector<std::string> addresses_;
};

}  // namespace

void add_dashboard_routes(Router& router, Services& services) {
  router.add({.method = "POST",
              .pattern = "/v1/ui",
              .handler = std::bind_front(
                  &Dashboard::make_link,
                  std::make_shared<Dashboard>(router, services.server, services.home)),
              .socket_only = true});
}

}  // namespace flow
