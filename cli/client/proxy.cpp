#include "cli/client/proxy.hpp"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {
namespace {

struct ProxyVariable {
  std::string name;
  std::string value;
};

/// The name in lower case comes first, as it does for curl.
ProxyVariable find_proxy_variable(const Caller& caller, std::string name) {
  if (caller.variable(name).value_or("").empty()) absl::AsciiStrToUpper(&name);
  return {name, std::string(trimmed(caller.variable(name).value_or("")))};
}

/// Empty where the text is no IP address.
std::vector<bool> address_bits(const std::string& text) {
  const bool is_v6 = text.contains(':');
  std::array<std::uint8_t, 16> bytes{};
  if (::inet_pton(is_v6 ? AF_INET6 : AF_INET, text.c_str(), bytes.data()) != 1) return {};
  std::vector<bool> bits(is_v6 ? 128 : 32);
  for (std::size_t at = 0; at < bits.size(); ++at) bits[at] = (bytes[at / 8] & 0x80 >> at % 8) != 0;
  return bits;
}

/// `network` is an address, with or without a length such as /8.
bool is_in_network(const std::string& host, std::string_view network) {
  std::vector<bool> ours = address_bits(host);
  std::vector<bool> theirs = address_bits(std::string(take_until(network, '/')));
  const auto length = network.empty() ? ours.size() : parse_all_as<std::size_t>(network);
  if (ours.empty() || ours.size() != theirs.size() || !length || *length > ours.size())
    return false;
  ours.resize(*length);
  theirs.resize(*length);
  return ours == theirs;
}

bool is_named_by(const Endpoint& server, std::string_view entry) {
  if (entry == "*" || is_in_network(server.host, entry)) return true;
  entry.remove_prefix(std::min(entry.find_first_not_of("*."), entry.size()));
  const auto named = Endpoint::parse(entry, server.port);
  if (!named || named->port != server.port) return false;
  if (!address_bits(server.host).empty()) return is_in_network(server.host, named->host);
  return ('.' + server.host).ends_with('.' + named->host);
}

bool is_reached_directly(const Endpoint& server, const Caller& caller) {
  std::string list = "localhost,127.0.0.0/8,::1," + find_proxy_variable(caller, "no_proxy").value;
  std::ranges::replace(list, ' ', ',');
  for (std::string_view rest = list; !rest.empty();) {
    if (is_named_by(server, take_until(rest, ','))) return true;
  }
  return false;
}

Proxy parse_proxy(const ProxyVariable& variable) {
  constexpr std::string_view kScheme = "http://";
  std::string_view rest = variable.value;
  if (absl::AsciiStrToLower(variable.value).starts_with(kScheme))
    rest.remove_prefix(kScheme.size());
  const bool has_other_scheme = rest.contains("://");
  std::string authorization;
  if (const std::size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const std::string_view user = rest.substr(0, at);
    authorization = "Basic " + to_base64(url_unescape(user) + (user.contains(':') ? "" : ":"));
    rest.remove_prefix(at + 1);
  }
  auto endpoint = Endpoint::parse(take_until(rest, '/'), 80);
  if (has_other_scheme || !endpoint) {
    // The value may hold a password, so it is not shown.
    throw invalid(
        fmt::format("{} names no proxy that flowctl can use: give "
                    "http://[USER:PASSWORD@]HOST[:PORT], or put the server in NO_PROXY",
                    variable.name));
  }
  return {variable.name, std::move(*endpoint), std::move(authorization)};
}

}  // namespace

std::optional<Proxy> Proxy::for_server(const ServerUrl& server, const Caller& caller) {
  const ProxyVariable variable =
      find_proxy_variable(caller, server.uses_tls ? "https_proxy" : "http_proxy");
  if (variable.value.empty() || is_reached_directly(server.endpoint, caller)) return std::nullopt;
  return parse_proxy(variable);
}

int Proxy::open_tunnel(int socket, const Endpoint& server) const {
  constexpr int kPatienceMs = 30'000;
  constexpr std::size_t kLongestHead = 16 << 10;
  const std::string request =
      fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\n{1}\r\n", server.text(),
                  authorization.empty() ? "" : "Proxy-Authorization: " + authorization + "\r\n");
  if (::send(socket, request.data(), request.size(), MSG_NOSIGNAL) < 0) return 0;
  std::string head;
  // By the byte, as what follows the head is the server's.
  for (char byte = 0; !head.ends_with("\r\n\r\n"); head += byte) {
    pollfd answer{.fd = socket, .events = POLLIN};
    if (head.size() == kLongestHead || ::poll(&answer, 1, kPatienceMs) != 1) return 0;
    if (::recv(socket, &byte, 1, 0) != 1) return 0;
  }
  std::string_view rest = head;
  take_until(rest, ' ');
  return parse_all_as<int>(rest.substr(0, 3)).value_or(0);
}

}  // namespace flow
