#include "shared/os/unix_socket.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "shared/base/error.hpp"

namespace flow {
namespace {

/// An address holds 107 bytes, so a longer path goes by way of a descriptor of its folder.
class UnixSocketAddress {
 public:
  explicit UnixSocketAddress(std::string path) {
    if (path.size() >= sizeof(address_.sun_path)) {
      const std::size_t slash = path.rfind('/');
      folder_.reset(::open(path.substr(0, slash).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
      path = "/proc/self/fd/" + std::to_string(folder_.get()) + path.substr(slash);
    }
    path.copy(address_.sun_path, sizeof(address_.sun_path) - 1);
  }

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }

 private:
  Fd folder_;
  sockaddr_un address_{.sun_family = AF_UNIX};
};

Fd new_unix_socket(int type) {
  Fd socket(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!socket) throw_errno("socket");
  return socket;
}

struct alignas(cmsghdr) PassedFdSpace {
  std::array<char, CMSG_SPACE(sizeof(int) * kMaxPassedFds)> bytes{};
};

}  // namespace

Fd listen_unix(const std::string& path, int type) {
  Fd socket = new_unix_socket(type);
  const UnixSocketAddress address(path);
  ::unlink(path.c_str());
  if (::bind(socket.get(), address.get(), sizeof(sockaddr_un)) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    throw_errno(path);
  }
  return socket;
}

Fd connect_unix(const std::string& path, int type) {
  Fd socket = new_unix_socket(type);
  const UnixSocketAddress address(path);
  if (TEMP_FAILURE_RETRY(::connect(socket.get(), address.get(), sizeof(sockaddr_un))) == 0) {
    return socket;
  }
  if (errno == ENOENT || errno == ECONNREFUSED) return {};
  throw_errno(path);
}

ucred peer_of(int socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) throw_errno("SO_PEERCRED");
  return peer;
}

bool send_packet(int socket, std::string_view bytes, std::span<const int> fds) {
  return send_part(socket, bytes, fds) >= 0;
}

ssize_t send_part(int socket, std::string_view bytes, std::span<const int> fds) {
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
  return ::sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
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
