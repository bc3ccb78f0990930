#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "shared/os/file.hpp"

// Packets on a Unix socket that carry descriptors.
namespace flow {

inline constexpr std::size_t kMaxPassedFds = 2;

/// Never waits and never raises SIGPIPE. On failure gives false, and errno says why.
bool send_packet(int socket, std::string_view bytes, std::span<const int> fds = {});

struct Packet {
  std::string_view bytes;  ///< In the caller's buffer. Empty where nothing came.
  std::vector<Fd> fds;     ///< Closed on exec.
  bool closed = false;     ///< The other end has gone.
};

/// `flags` are those of recvmsg, such as MSG_DONTWAIT.
Packet receive_packet(int socket, std::span<char> buffer, int flags = 0);

}  // namespace flow
