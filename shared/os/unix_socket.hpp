#pragma once

#include <sys/socket.h>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/os/file.hpp"

// Unix sockets under a folder whose path may be of any length, and packets that carry descriptors.
// Failures are std::system_error, except for packets.
namespace flow {

/// Replaces whatever is at `path`. `type` may include SOCK_NONBLOCK.
Fd listen_unix(const std::string& path, int type = SOCK_STREAM);

/// No descriptor where nobody listens. Waits where the listener's queue is full.
Fd connect_unix(const std::string& path, int type = SOCK_STREAM);

/// The process at the other end, as it was when it connected or listened.
ucred peer_of(int socket);

inline constexpr std::size_t kMaxPassedFds = 2;

/// Never waits and never raises SIGPIPE. On failure gives false, and errno says why.
bool send_packet(int socket, std::string_view bytes, std::span<const int> fds = {});

/// The same for a stream, of which it gives how much has gone, or -1.
ssize_t send_part(int socket, std::string_view bytes, std::span<const int> fds);

struct Packet {
  std::string_view bytes;  ///< In the caller's buffer. Empty where nothing came.
  std::vector<Fd> fds;     ///< Closed on exec.
  bool closed = false;     ///< The other end has gone.
};

/// `flags` are those of recvmsg, such as MSG_DONTWAIT.
Packet receive_packet(int socket, std::span<char> buffer, int flags = 0);

}  // namespace flow
