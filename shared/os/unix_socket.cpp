#include "shared/os/unix_socket.hpp"

#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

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

}  // namespace flow
