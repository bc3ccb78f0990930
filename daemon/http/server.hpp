#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/http/address.hpp"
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

struct ConnectionLimits {
  /// Keeps connections to about half of this process's limit on open files, as a waiter takes two.
  static ConnectionLimits from_open_files();

  /// Requests that have called `will_wait`, on all listeners. Those on TCP may be half of them.
  std::size_t waiters = 0;
  /// Each listener's other connections. Any more stay in its backlog.
  std::size_t others = 0;
};

/// Gives each connection a thread. Those threads run until the process ends, and so must this.
/// Every method is safe from any thread.
class HttpServer {
 public:
  /// `on_activity` is called after each request and each connection, on its thread.
  explicit HttpServer(std::function<void()> on_activity,
                      ConnectionLimits limits = ConnectionLimits::from_open_files());
  ~HttpServer();

  void add(Listener listener);
  /// Moves the listener that is on a Unix socket to this one. Its connections go on.
  void replace_unix_socket(const Fd& socket);
  /// It listens on TCP, or has a connection.
  [[nodiscard]] bool is_in_use();

 private:
  class Acceptor;

  std::function<void()> on_activity_;
  ConnectionLimits limits_;

  std::mutex mutex_;  ///< Also guards the counts in each Acceptor.
  std::vector<std::unique_ptr<Acceptor>> acceptors_;
  std::size_t socket_waiters_ = 0;
  std::size_t tcp_waiters_ = 0;
};

}  // namespace flow
