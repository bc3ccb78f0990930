#include "daemon/ui/guards.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

bool names_loopback(std::string_view host) {
  constexpr std::array<std::string_view, 3> kNames{"127.0.0.1", "localhost", "[::1]"};
  const std::size_t colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return std::ranges::contains(kNames, host);
}

/// One end of a connection, as /proc/net/tcp spells it.
std::string tcp_table_address(int connection, decltype(::getsockname) ask) {
  sockaddr_in address{};
  socklen_t size = sizeof(address);
  ask(connection, reinterpret_cast<sockaddr*>(&address), &size);
  return fmt::format("{:08X}:{:04X}", address.sin_addr.s_addr, ntohs(address.sin_port));
}

}  // namespace

void require_own_site(const Request& request) {
  const std::string_view host = request.header("host").value_or("");
  if (!names_loopback(host)) {
    throw forbidden("The dashboard answers only at 127.0.0.1 and localhost");
  }
  const auto origin = request.header("origin");
  if (origin && *origin != fmt::format("http://{}", host)) {
    throw forbidden("The dashboard takes no requests from other sites");
  }
}

Fields protective_headers() {
  return {{"Content-Security-Policy",
           "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
           "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
           "require-trusted-types-for 'script'; trusted-types 'none'"},
          {"Cross-Origin-Opener-Policy", "same-origin"},
          {"Cross-Origin-Resource-Policy", "same-origin"},
          {"Referrer-Policy", "same-origin"},
          {"X-Content-Type-Options", "nosniff"},
          {"Cache-Control", "no-store"}};
}

bool peer_is_own_user(int connection) {
  constexpr std::size_t kUserColumn = 7;
  // The peer's row has our two addresses the other way round. 01 is "established".
  const std::string wanted = fmt::format(" {} {} 01 ", tcp_table_address(connection, ::getpeername),
                                         tcp_table_address(connection, ::getsockname));
  const std::string table = read_file("/proc/net/tcp", SIZE_MAX);
  for (std::string_view rest = table; !rest.empty();) {
    const std::string row(take_until(rest, '\n'));
    if (!row.contains(wanted)) continue;
    const std::vector<std::string> columns = absl::StrSplit(row, ' ', absl::SkipEmpty());
    return columns.at(kUserColumn) == std::to_string(::geteuid());
  }
  return false;
}

}  // namespace flow
