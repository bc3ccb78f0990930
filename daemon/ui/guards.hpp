#pragma once

#include "daemon/http/message.hpp"

// What keeps other sites and other users of the machine away from the dashboard.
namespace flow {

/// Refuses a Host that is not loopback's, as after DNS rebinding, and any Origin but the page's
/// own. Every port passes, so that the page works through a forwarded one. Throws Error.
void require_own_site(const Request& request);

/// For every reply: the page loads nothing from elsewhere, and nobody else can embed or read it.
Fields protective_headers();

/// Whether the other end of a loopback connection belongs to this process's user.
bool peer_is_own_user(int connection);

}  // namespace flow
