#include "cli/client/server_url.hpp"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

int usual_port(bool uses_tls) { return uses_tls ? 443 : 80; }

bool is_ipv6_address(const std::string& text) {
  in6_addr address{};
  return ::inet_pton(AF_INET6, text.c_str(), &address) == 1;
}

bool is_host_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  });
}

}  // namespace

std::optional<Endpoint> Endpoint::parse(std::string_view text, int default_port) {
  const bool bracketed = text.starts_with('[') && text.contains(']');
  const std::size_t end = bracketed ? text.find(']') + 1 : std::min(text.find(':'), text.size());
  std::string host(bracketed ? text.substr(1, end - 2) : text.substr(0, end));
  absl::AsciiStrToLower(&host);
  if (!(bracketed ? is_ipv6_address(host) : is_host_name(host))) return std::nullopt;
  if (end == text.size()) return Endpoint{std::move(host), default_port};
  const int port = parse_all_as<std::uint16_t>(text.substr(end + 1)).value_or(0);
  if (text[end] != ':' || port == 0) return std::nullopt;
  return Endpoint{std::move(host), port};
}

std::string Endpoint::text(int default_port) const {
  const std::string name = host.contains(':') ? '[' + host + ']' : host;
  return port == default_port ? name : fmt::format("{}:{}", name, port);
}

ServerUrl ServerUrl::parse(std::string_view url) {
  std::string_view rest = url;
  std::string scheme(take_until(rest, '/'));
  absl::AsciiStrToLower(&scheme);
  const bool uses_tls = scheme == "https:";
  const bool known = (uses_tls || scheme == "http:") && take_until(rest, '/').empty();
  auto endpoint = Endpoint::parse(take_until(rest, '/'), usual_port(uses_tls));
  if (url.contains('@')) {
    throw invalid("A server's URL takes no user or password: put a token in FLOW_TOKEN");
  }
  if (!known || !endpoint || rest.find_first_of("?# \r\n") != std::string_view::npos) {
    throw invalid(
        fmt::format("'{}' is not a server's URL: give http[s]://HOST[:PORT][/PATH], with a port "
                    "from 1 to 65535, and an IPv6 address in brackets",
                    url));
  }
  while (rest.ends_with('/')) rest.remove_suffix(1);
  return {uses_tls, std::move(*endpoint), rest.empty() ? "" : '/' + std::string(rest)};
}

std::string ServerUrl::authority() const { return endpoint.text(usual_port(uses_tls)); }

std::string ServerUrl::origin() const { return (uses_tls ? "https://" : "http://") + authority(); }

}  // namespace flow
