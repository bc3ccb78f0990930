#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/http/connection.hpp"
#include "daemon/http/router.hpp"
#include "shared/os/file.hpp"

namespace flow {

/// A listening socket, the routes that it serves and how it knows its callers.
struct Listener {
  Fd socket;
  const Router* router = nullptr;  ///< Must outlive the process's connections.
  /// Asked for every route that is not public, before the body is read. Throws Error (401, 403).
  /// A Unix socket has already turned away every user but the daemon's own.
  std::function<Identity(const Request&)> authenticate;
  /// Addresses whose X-Forwarded-For is believed.
  std::vector<std::string> trusted_proxies;
  Fields reply_headers;  ///< Added to every reply, errors too.

  /// Decides all that needs no body: fills in who asks, and gives the route if they may use it.
  /// Throws Error.
  const Route& admit(Request& request) const;
};

/// What a connection tells and asks its server.
struct ConnectionHooks {
  /// See Request::will_wait.
  std::function<void()> will_wait = [] {};
  /// Asked once a request has finished waiting: may the connection stay for another?
  std::function<bool()> keep_open = [] { return true; };
  std::function<void()> after_request = [] {};
};

/// Answers the requests on an accepted connection until it ends. The caller closes it.
void serve_connection(int socket, bool on_socket, const Listener& listener,
                      const HttpBounds& bounds = {}, const ConnectionHooks& hooks = {});

}  // namespace flow
