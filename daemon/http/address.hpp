#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/os/file.hpp"

namespace flow {

struct TcpSocket {
  Fd socket;
  std::string address;  ///< HOST:PORT, with the port that the system chose for port 0.
};

/// Listens on HOST:PORT or [HOST]:PORT. Throws Error.
TcpSocket listen_tcp(const std::string& address);

/// The one spelling of an IP address; IPv4 within IPv6 becomes IPv4. Nothing for other text.
std::optional<std::string> canonical_ip(std::string_view text);

/// The address of a TCP socket's peer; empty if it has gone.
std::string peer_ip(int socket);

/// Where a request began: the nearest hop that is not a trusted proxy. Hops further left in
/// X-Forwarded-For are whatever that caller chose to write.
std::string source_address(const std::string& peer, std::string_view forwarded_for,
                           const std::vector<std::string>& trusted_proxies);

}  // namespace flow
