#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace flow {

/// A host and a port, as the middle of a URL gives them.
struct Endpoint {
  std::string host;  ///< In lower case, and an IPv6 address with no brackets.
  int port = 0;

  /// HOST[:PORT]. Nothing where the text is anything else.
  static std::optional<Endpoint> parse(std::string_view text, int default_port);

  /// As in a URL. The port is left out where it is `default_port`.
  [[nodiscard]] std::string text(int default_port = 0) const;
};

/// What --server names.
struct ServerUrl {
  bool uses_tls = false;
  Endpoint endpoint;
  std::string prefix;  ///< Where a proxy serves flowd below a path.

  /// Throws Error.
  static ServerUrl parse(std::string_view url);

  /// As in the Host header.
  [[nodiscard]] std::string authority() const;
  [[nodiscard]] std::string origin() const;
};

}  // namespace flow
