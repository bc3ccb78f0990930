#include "daemon/ui/site.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "daemon/ui/guards.hpp"
#include "daemon/ui/page_files.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr Duration kLaunchPatience = std::chrono::minutes(2);

/// A link cannot store code, reach secrets or make a token that would outlive it.
bool is_open_to_links(const Route& route) {
  constexpr std::array<std::string_view, 5> kAdminRoutes{
      "GET /v1/orgs", "PATCH /v1/flows/{flow}/limits", "DELETE /v1/flows/{flow}/limits",
      "POST /v1/triggers/{trigger}/pause", "POST /v1/triggers/{trigger}/resume"};
  if (route.access != Access::kAdmin) return route.access != Access::kPublic;
  return std::ranges::contains(kAdminRoutes, route.method + ' ' + route.pattern);
}

std::string page_file_type(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

/// Ends a stream that its link does not outlast.
class ExpiringSink final : public Sink {
 public:
  ExpiringSink(Sink& sink, WallTime expires_at) : sink_(sink), expires_at_(expires_at) {}

  bool write(std::string_view bytes) override {
    return wall_now() < expires_at_ && sink_.write(bytes);
  }
  bool flush() override { return sink_.flush(); }

 private:
  Sink& sink_;
  WallTime expires_at_;
};

}  // namespace

DashboardSite::DashboardSite(const Router& api) {
  for (const PageFile& file : page_files()) {
    const auto serve = [&file](const Request&) {
      return Response::text(std::string(file.bytes), page_file_type(file.path));
    };
    add({"GET", fmt::format("/{}", file.path == "index.html" ? "" : file.path), Access::kPublic,
         serve});
  }
  add({"GET", "/launch/{ticket}", Access::kPublic, std::bind_front(&DashboardSite::launch, this)});
  for (const Route& route : api.routes()) {
    if (is_open_to_links(route)) offer(route);
  }
}

void DashboardSite::add(Route route) {
  route.screen = [screen = std::move(route.screen)](const Request& request) {
    require_own_site(request);
    if (screen) screen(request);
  };
  router_.add(std::move(route));
}

void DashboardSite::offer(Route route) {
  route.handler = [this, handler = std::move(route.handler)](const Request& request) {
    const WallTime expires_at = grant_of(request).expires_at;
    if (request.json().contains("files")) {
      throw forbidden("A dashboard link cannot store a flow: use `flowctl apply`");
    }
    Response response = handler(request);
    if (!response.stream) return response;
    response.stream = [expires_at, stream = std::move(response.stream)](Sink& sink) {
      ExpiringSink bounded(sink, expires_at);
      stream(bounded);
    };
    return response;
  };
  add(std::move(route));
}

Listener DashboardSite::listener_on(Fd socket) {
  // As an admin, it may choose the organization and retry any version; the routes bound the rest.
  const auto identify = [this](const Request& request) {
    LinkGrant grant = grant_of(request);
    return Identity{Scopes::all(), std::move(grant.org), grant.user + " (dashboard)"};
  };
  return {std::move(socket), &router_, identify, {}, protective_headers()};
}

LinkGrant DashboardSite::grant_of(const Request& request) {
  std::string_view credentials = request.header("authorization").value_or("");
  auto grant = take_until(credentials, ' ') == "Bearer" ? tokens_.find(credentials) : std::nullopt;
  if (grant) return std::move(*grant);
  throw Error(ErrorKind::kUnauthorized, "unauthorized",
              "The link is unknown or has expired: `flowctl ui` makes one");
}

std::string DashboardSite::link(const LinkGrant& grant) {
  return fmt::format("/#/runs?{}token={}", grant.org == "default" ? "" : "org=" + grant.org + '&',
                     tokens_.issue(grant, grant.expires_at));
}

std::string DashboardSite::launch_path(const LinkGrant& grant) {
  return "/launch/" + tickets_.issue(grant, wall_now() + kLaunchPatience);
}

/// Without a grant it still leads to the page, which says how to get in.
Response DashboardSite::launch(const Request& request) {
  const std::string& ticket = request.parameter("ticket");
  const bool entitled = tickets_.find(ticket) && peer_is_own_user(request.connection);
  const auto grant = entitled ? tickets_.take(ticket) : std::nullopt;
  return {.status = 303,
          .content_type = "text/plain",
          .headers = {{"Location", grant ? link(*grant) : "/"}}};
}

}  // namespace flow
