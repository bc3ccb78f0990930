#include "shared/os/fd_passing.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace flow {
namespace {

struct alignas(cmsghdr) PassedFdSpace {
  std::array<char, CMSG_SPACE(sizeof(int) * kMaxPassedFds)> bytes{};
};

}  // namespace

bool send_packet(int socket, std::string_view bytes, std::span<const int> fds) {
  iovec data{.iov_base = const_cast<char*>(bytes.data()), .iov_len = bytes.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  PassedFdSpace space;
  if (!fds.empty()) {
    message.msg_control = &space;
    message.msg_controllen = CMSG_SPACE(fds.size_bytes());
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(fds.size_bytes());
    std::memcpy(CMSG_DATA(rights), fds.data(), fds.size_bytes());
  }
  return ::sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

Packet receive_packet(int socket, std::span<char> buffer, int flags) {
  iovec data{.iov_base = buffer.data(), .iov_len = buffer.size()};
  PassedFdSpace space;
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = &space, .msg_controllen = sizeof space};
  ssize_t size = 0;
  // A peer that leaves packets unread causes one ECONNRESET, ahead of those that it sent itself.
  do {
    size = ::recvmsg(socket, &message, flags | MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size <= 0) return {.closed = size == 0 || errno != EAGAIN};

  Packet packet{.bytes = {buffer.data(), static_cast<std::size_t>(size)}};
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      packet.fds.emplace_back(fd);
    }
  }
  return packet;
}

}  // namespace flow
