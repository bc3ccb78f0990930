#pragma once

#include "daemon/http/connection.hpp"
#include "daemon/http/server.hpp"

namespace flow {

/// Answers the requests on an accepted connection until it ends. The caller closes it.
void serve_connection(int socket, bool on_socket, const Listener& listener,
                      const HttpBounds& bounds = {});

/// Gives a connection this reply whatever it asks, and waits at most `linger` for it to close.
void turn_away(int socket, const Error& error, Duration linger);

}  // namespace flow
