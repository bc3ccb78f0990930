#pragma once

#include <atomic>
#include <cstddef>
#include <list>
#include <mutex>

#include "daemon/http/server.hpp"

namespace flow {

/// The threads of one listener. Spare ones sleep in accept(2), so a connection is served by the
/// thread that the kernel wakes for it, with no hand-over and no wake-up while idle.
class Acceptor {
 public:
  explicit Acceptor(Listener listener);

  [[nodiscard]] bool is_tcp() const { return !on_socket_; }
  /// False if the system has no thread to give.
  bool add_thread();

 private:
  void work();
  /// Gives whether this thread is still needed.
  bool serve(const Fd& connection);
  void serve_admitted(const Fd& connection) const;

  Listener listener_;
  bool on_socket_;
  std::size_t most_connections_;

  std::mutex mutex_;
  std::size_t spare_threads_ = 0;
  std::size_t connections_ = 0;
};

class ThreadedServer final : public HttpServer {
 public:
  void add(Listener listener) override;
  [[nodiscard]] bool listens_on_tcp() const { return listens_on_tcp_; }

 private:
  std::mutex mutex_;
  std::list<Acceptor> acceptors_;
  std::atomic<bool> listens_on_tcp_ = false;
};

}  // namespace flow
