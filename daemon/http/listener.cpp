#include "daemon/http/listener.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include "daemon/http/address.hpp"
#include "shared/base/error.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestRequestId = 128;

void apply_identity(Identity identity, const Route& route, Request& request) {
  if (!identity.scopes.allow(route.access)) {
    throw forbidden(fmt::format("{} {} needs the scope '{}', and this token has only '{}'",
                                route.method, route.pattern, name_of(route.access),
                                identity.scopes.text()));
  }
  request.admin = identity.scopes.allow(Access::kAdmin);
  request.token_name = std::move(identity.token_name);
  request.org = std::move(identity.org);
  const std::string_view named = request.header("x-flow-org").value_or("");
  if (named.empty() || !request.admin) return;
  check_plain_name(named, "an organization");
  request.org = named;
}

}  // namespace

const Route& Listener::admit(Request& request) const {
  if (request.on_socket && peer_of(request.connection).uid != ::geteuid()) {
    throw forbidden("This socket serves only the user that flowd runs as");
  }
  request.source = source_address(request.on_socket ? "local" : peer_ip(request.connection),
                                  request.header("x-forwarded-for").value_or(""), trusted_proxies);
  request.request_id = request.header("x-flow-request-id").value_or("");
  if (request.request_id.size() > kLongestRequestId) {
    throw invalid(
        fmt::format("X-Flow-Request-Id may have at most {} characters", kLongestRequestId));
  }
  const Route& route = router->match(request);
  if (route.screen) route.screen(request);
  if (route.access != Access::kPublic) apply_identity(authenticate(request), route, request);
  if (route.socket_only && !request.on_socket) {
    throw forbidden(route.pattern + " is served only on the daemon's socket: run flowctl there");
  }
  return route;
}

}  // namespace flow
