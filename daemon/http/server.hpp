#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "daemon/http/address.hpp"
#include "daemon/http/listener.hpp"
#include "shared/os/file.hpp"

namespace flow {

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
