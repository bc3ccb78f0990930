#pragma once

#include <sys/socket.h>

#include <string>

#include "shared/os/file.hpp"

// Unix sockets under a folder whose path may be of any length. Failures are std::system_error.
namespace flow {

/// Replaces whatever is at `path`. `type` may include SOCK_NONBLOCK.
Fd listen_unix(const std::string& path, int type = SOCK_STREAM);

/// No descriptor where nobody listens. Waits where the listener's queue is full.
Fd connect_unix(const std::string& path, int type = SOCK_STREAM);

/// The process at the other end, as it was when it connected or listened.
ucred peer_of(int socket);

}  // namespace flow
