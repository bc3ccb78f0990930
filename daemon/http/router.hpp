#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/http/access.hpp"
#include "daemon/http/message.hpp"

namespace flow {

/// Runs on the connection's own thread, so it may wait for as long as it likes. An Error that it
/// throws becomes the reply; any other exception is logged and becomes a 500.
using Handler = std::function<Response(const Request&)>;

inline constexpr std::size_t kDefaultBodyBytes = std::size_t{1} << 20;

struct Route {
  std::string method;
  std::string pattern;  ///< Such as /v1/runs/{run}/cancel. A {name} is one whole segment.
  Access access = Access::kAdmin;
  Handler handler;
  std::size_t max_body = kDefaultBodyBytes;
  bool socket_only = false;
  /// Runs before authentication and before the body is read; it refuses by throwing an Error.
  std::function<void(const Request&)> screen;
  /// Told of a request whose body was too large, which the handler never sees.
  std::function<void(const Request&, const Error&)> on_too_large;
};

/// Filled before any listener uses it, and then only read.
class Router {
 public:
  /// Where several patterns fit a path, the one added first wins.
  void add(Route route) { routes_.push_back(std::move(route)); }
  void add(std::string method, std::string pattern, Access access, Handler handler) {
    add({std::move(method), std::move(pattern), access, std::move(handler)});
  }

  /// Also fills in the request's `parameters`. Throws Error (404 or 405).
  const Route& match(Request& request) const;

  [[nodiscard]] const std::vector<Route>& routes() const { return routes_; }

 private:
  std::vector<Route> routes_;
};

}  // namespace flow
