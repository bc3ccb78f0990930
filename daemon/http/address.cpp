#include "daemon/http/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

std::string ip_text(int family, const void* address) {
  const auto* six = static_cast<const in6_addr*>(address);
  if (family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(six)) return ip_text(AF_INET, &six->s6_addr[12]);
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(family, address, text.data(), text.size());
  return text.data();
}

union IpEndpoint {
  sockaddr_in6 six;
  sockaddr_in four;
  sockaddr any;

  [[nodiscard]] bool is_six() const { return any.sa_family == AF_INET6; }
  [[nodiscard]] std::string ip() const {
    return is_six() ? ip_text(AF_INET6, &six.sin6_addr) : ip_text(AF_INET, &four.sin_addr);
  }
  [[nodiscard]] int port() const { return ntohs(is_six() ? six.sin6_port : four.sin_port); }
};

using ResolvedAddress = std::unique_ptr<addrinfo, void (*)(addrinfo*)>;

ResolvedAddress resolve_listen_address(const std::string& address) {
  const std::size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  const std::string port = colon == std::string::npos ? "" : address.substr(colon + 1);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || !parse_all_as<std::uint16_t>(port)) {
    throw invalid(
        fmt::format("Cannot listen on '{}': give HOST:PORT, such as 127.0.0.1:8080", address));
  }
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), port.c_str(), &hints, &found); code != 0) {
    throw invalid(fmt::format("Cannot listen on {}: {}", address, ::gai_strerror(code)));
  }
  return {found, ::freeaddrinfo};
}

void enable_socket_option(const Fd& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof(on));
}

}  // namespace

std::optional<std::string> canonical_ip(std::string_view text) {
  in6_addr address{};
  for (const int family : {AF_INET, AF_INET6}) {
    if (::inet_pton(family, std::string(text).c_str(), &address) == 1) {
      return ip_text(family, &address);
    }
  }
  return std::nullopt;
}

std::string peer_ip(int socket) {
  IpEndpoint peer{};
  socklen_t size = sizeof(peer);
  return ::getpeername(socket, &peer.any, &size) == 0 ? peer.ip() : std::string();
}

std::string source_address(const std::string& peer, std::string_view forwarded_for,
                           const std::vector<std::string>& trusted_proxies) {
  std::string source = peer;
  while (std::ranges::contains(trusted_proxies, source)) {
    const std::size_t start = forwarded_for.rfind(',') + 1;
    const std::optional<std::string> hop = canonical_ip(trimmed(forwarded_for.substr(start)));
    if (!hop) break;
    source = *hop;
    forwarded_for = forwarded_for.substr(0, start > 0 ? start - 1 : 0);
  }
  return source;
}

TcpSocket listen_tcp(const std::string& address) {
  const ResolvedAddress resolved = resolve_listen_address(address);
  Fd socket(::socket(resolved->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  enable_socket_option(socket, SOL_SOCKET, SO_REUSEADDR);
  // Accepted connections inherit these two.
  enable_socket_option(socket, SOL_SOCKET, SO_KEEPALIVE);
  enable_socket_option(socket, IPPROTO_TCP, TCP_NODELAY);
  IpEndpoint bound{};
  socklen_t size = sizeof(bound);
  if (::bind(socket.get(), resolved->ai_addr, resolved->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), &bound.any, &size) != 0) {
    const std::string reason = std::generic_category().message(errno);
    throw unavailable(fmt::format("Cannot listen on {}: {}. Choose another", address, reason));
  }
  const std::string host = bound.is_six() ? '[' + bound.ip() + ']' : bound.ip();
  return {std::move(socket), fmt::format("{}:{}", host, bound.port())};
}

}  // namespace flow
