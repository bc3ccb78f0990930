#pragma once

#include <optional>
#include <string>

#include "cli/client/server_url.hpp"

namespace flow {

struct Caller;

/// A forward proxy, such as a company's way out to the internet.
struct Proxy {
  std::string variable;  ///< The one that names it.
  Endpoint endpoint;
  std::string authorization;  ///< For the header Proxy-Authorization; may be empty.

  /// By the caller's https_proxy, http_proxy and no_proxy, in either case. Nothing where the server
  /// is to be reached directly, as this machine always is. Throws Error.
  static std::optional<Proxy> for_server(const ServerUrl& server, const Caller& caller);

  /// Asks the proxy at the far end of a socket to pass all that follows on to `server`.
  /// Gives the HTTP status of its answer, or zero for none.
  [[nodiscard]] int open_tunnel(int socket, const Endpoint& server) const;
};

}  // namespace flow
