#pragma once

#include <functional>

#include "daemon/http/connection.hpp"
#include "daemon/http/listener.hpp"

namespace flow {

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
