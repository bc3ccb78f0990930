#include "shared/protocol/stdio_handoff.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

/// Calls bind or connect with an address in the abstract namespace.
bool at_abstract_name(decltype(::connect)* call, const Fd& socket, const std::string& name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  return call(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0;
}

bool handoff_peer_is_us(const Fd& connection) {
  return peer_of(connection.get()).uid == ::geteuid();
}

}  // namespace

bool StdioRequest::give(int input, std::optional<int> output) {
  const std::array fds{input, output.value_or(-1)};
  return send_packet(connection_.get(), "1", std::span(fds).first(output ? 2 : 1));
}

StdioListener::StdioListener()
    : name_("flowctl-stdio-" + random_id(26)),
      socket_(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  if (!socket_ || !at_abstract_name(::bind, socket_, name_) || ::listen(fd(), SOMAXCONN) != 0) {
    throw_errno("Cannot offer stdin and stdout to the command");
  }
}

std::optional<StdioRequest> StdioListener::accept() {
  Fd connection(::accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!connection || !handoff_peer_is_us(connection)) return std::nullopt;
  return StdioRequest(std::move(connection));
}

Fd ask_for_stdio(const std::string& name) {
  Fd connection(::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!at_abstract_name(::connect, connection, name) || !handoff_peer_is_us(connection)) return {};
  return connection;
}

std::optional<HandedStdio> receive_stdio(const Fd& connection) {
  std::array<char, 1> buffer{};
  Packet packet = receive_packet(connection.get(), buffer);
  if (packet.fds.empty()) return std::nullopt;
  packet.fds.resize(2);
  return HandedStdio{std::move(packet.fds[0]), std::move(packet.fds[1])};
}

}  // namespace flow
