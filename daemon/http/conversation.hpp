#pragma once

#include "daemon/http/connection.hpp"
#include "daemon/http/server.hpp"

namespace flow {

/// Answers the requests on an accepted connection until it ends. The caller closes it.
void serve_connection(int socket, bool on_socket, const Listener& listener,
                      const HttpBounds& bounds = {});

/// The Error for the exception being handled. An unexpected one's text may hold anything, so only
/// the log and an admin get it.
Error error_of_current_exception(const Request& request);

/// Gives a connection this reply whatever it asks, and waits at most `linger` for it to close.
void turn_away(int socket, const Error& error, Duration linger);

}  // namespace flow
