#include "daemon/http/acceptor.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "daemon/base/log.hpp"
#include "daemon/http/conversation.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostSocketConnections = 4096;
constexpr std::size_t kMostTcpConnections = 2048;
constexpr std::size_t kMostSpareThreads = 16;
constexpr std::size_t kConnectionStackBytes = std::size_t{512} << 10;

bool is_unix_socket(const Fd& socket) {
  int domain = 0;
  socklen_t size = sizeof(domain);
  ::getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &domain, &size);
  return domain == AF_UNIX;
}

/// A waiting client takes two descriptors. Each listener has its own share of them, so that a flood
/// on TCP starves neither the socket nor the steps.
std::size_t connection_limit(bool on_socket) {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return on_socket ? std::min<std::size_t>(kMostSocketConnections, files.rlim_cur / 4)
                   : std::min<std::size_t>(kMostTcpConnections, files.rlim_cur / 8);
}

}  // namespace

Acceptor::Acceptor(Listener listener, std::function<void()> on_close)
    : listener_(std::move(listener)),
      on_close_(std::move(on_close)),
      on_socket_(is_unix_socket(listener_.socket)),
      most_connections_(connection_limit(on_socket_)) {}

bool Acceptor::is_in_use() {
  const std::scoped_lock lock(mutex_);
  return !on_socket_ || connections_ > 0;
}

bool Acceptor::add_thread() {
  const auto start = [](void* self) -> void* {
    static_cast<Acceptor*>(self)->work();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, kConnectionStackBytes);
  ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread{};
  const bool started = ::pthread_create(&thread, &attributes, start, this) == 0;
  ::pthread_attr_destroy(&attributes);
  return started;
}

void Acceptor::work() {
  while (true) {
    const Fd connection(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (connection) {
      if (!serve(connection)) return;
    } else if (errno != ECONNABORTED && errno != EINTR) {
      // Out of descriptors or memory: the connection stays queued, and would be tried at full
      // speed.
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
}

bool Acceptor::serve(const Fd& connection) {
  std::unique_lock lock(mutex_);
  // One thread always stays behind to accept; `spare_threads_` counts those beyond it.
  if (connections_ >= most_connections_ || (spare_threads_ == 0 && !add_thread())) {
    const std::string message =
        fmt::format("flowd has {} connections open and can take no more: try again", connections_);
    lock.unlock();
    turn_away(connection.get(), unavailable(message), Duration::zero());
    return true;
  }
  if (spare_threads_ > 0) --spare_threads_;
  ++connections_;
  lock.unlock();

  serve_admitted(connection);
  on_close_();

  lock.lock();
  --connections_;
  if (spare_threads_ == kMostSpareThreads) return false;
  ++spare_threads_;
  return true;
}

void Acceptor::serve_admitted(const Fd& connection) const {
  try {
    if (on_socket_ && peer_of(connection.get()).uid != ::geteuid()) {
      turn_away(connection.get(), forbidden("This socket serves only the user that flowd runs as"),
                HttpBounds().linger);
    } else {
      serve_connection(connection.get(), on_socket_, listener_);
    }
  } catch (const std::exception& error) {
    log_event("connection_failed", {{"message", error.what()}});
  }
}

void ThreadedServer::add(Listener listener) {
  const std::scoped_lock lock(mutex_);
  Acceptor& acceptor = acceptors_.emplace_back(std::move(listener), on_close_);
  if (!acceptor.add_thread()) {
    acceptors_.pop_back();
    throw unavailable("flowd cannot start a thread: raise its limit on processes");
  }
}

bool ThreadedServer::is_in_use() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(acceptors_, &Acceptor::is_in_use);
}

}  // namespace flow
