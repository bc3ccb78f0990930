#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <mutex>

#include "daemon/http/server.hpp"

namespace flow {

/// The threads of one listener. Spare ones sleep in accept(2), so a connection is served by the
/// thread that the kernel wakes for it, with no hand-over and no wake-up while idle.
class Acceptor {
 public:
  Acceptor(Listener listener, std::function<void()> on_close);

  /// It is on TCP, or has a connection.
  [[nodiscard]] bool is_in_use();
  /// False if the system has no thread to give.
  bool add_thread();

 private:
  void work();
  /// Gives whether this thread is still needed.
  bool serve(const Fd& connection);
  void serve_admitted(const Fd& connection) const;

  Listener listener_;
  std::function<void()> on_close_;
  bool on_socket_;
  std::size_t most_connections_;

  std::mutex mutex_;
  std::size_t spare_threads_ = 0;
  std::size_t connections_ = 0;
};

class ThreadedServer final : public HttpServer {
 public:
  /// `on_close` is called after each connection, on its thread.
  explicit ThreadedServer(std::function<void()> on_close) : on_close_(std::move(on_close)) {}

  void add(Listener listener) override;
  [[nodiscard]] bool is_in_use();

 private:
  std::function<void()> on_close_;
  std::mutex mutex_;
  std::list<Acceptor> acceptors_;
};

}  // namespace flow
