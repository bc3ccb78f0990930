#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "daemon/http/router.hpp"
#include "shared/os/file.hpp"

namespace flow {

/// A listening socket, the routes that it serves and how it knows its callers.
struct Listener {
  Fd socket;
  const Router* router = nullptr;  ///< Must outlive the process's connections.
  /// Asked for every route that is not public, before the body is read. Throws Error (401, 403).
  /// A Unix socket has already turned away every user but the daemon's own.
  std::function<Identity(const Request&)> authenticate;
  /// Addresses whose X-Forwarded-For is believed.
  std::vector<std::string> trusted_proxies;
  Fields reply_headers;  ///< Added to every reply, errors too.
};

struct TcpSocket {
  Fd socket;
  std::string address;  ///< HOST:PORT, with the port that the system chose for port 0.
};

/// Listens on HOST:PORT or [HOST]:PORT. Throws Error.
TcpSocket listen_tcp(const std::string& address);

/// Gives each connection a thread. Those threads run until the process ends, and so must this.
class HttpServer {
 public:
  virtual ~HttpServer() = default;
  /// Safe from any thread, at any time. A daemon with a TCP listener does not exit when idle.
  virtual void add(Listener listener) = 0;
};

}  // namespace flow
