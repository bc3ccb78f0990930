#pragma once

#include <string>
#include <string_view>

#include "daemon/http/access.hpp"
#include "daemon/http/message.hpp"

namespace flow {

class Tokens;

/// On the socket, whose peer is the daemon's own user. With `replaceable`, a newer flowctl is told
/// to replace this daemon. Throws Error.
Identity authenticate_local(const Request& request, bool replaceable);

/// On TCP. Throws Error.
Identity authenticate_bearer(const Request& request, Tokens& tokens);

/// Whether the request comes from a flowctl of a later version than this program's.
bool is_from_newer_flowctl(const Request& request);
/// On the socket: whether it is spared restrictions that the daemon has from its first caller.
bool is_from_freer_flowctl(const Request& request);

}  // namespace flow
