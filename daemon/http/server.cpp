#include "daemon/http/server.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "daemon/base/log.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostSpareThreads = 16;
constexpr std::size_t kConnectionStackBytes = std::size_t{512} << 10;

bool is_unix_socket(const Fd& socket) {
  int domain = 0;
  socklen_t size = sizeof(domain);
  ::getsockopt(socket.get(), SOL_SOCKET, SO_DOMAIN, &domain, &size);
  return domain == AF_UNIX;
}

Error too_many_waiters(std::size_t waiters, std::string_view limit) {
  return {ErrorKind::kUnavailable, "too_many_waiters",
          fmt::format("flowd has {} callers waiting and no room for another, so it did nothing. "
                      "Try again, or start flowd with a higher limit on {}",
                      waiters, limit),
          Json{{"retry_after_seconds", 5}}};
}

}  // namespace

ConnectionLimits ConnectionLimits::from_open_files() {
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  return {.waiters = std::min<std::size_t>(files.rlim_cur / 4, 4096),
          .others = std::clamp<std::size_t>(files.rlim_cur / 32, 2, 2048)};
}

/// The threads of one listener. Spare ones sleep in accept(2), so a connection is served by the
/// thread that the kernel wakes for it, with no hand-over and no wake-up while idle. At the limit
/// there is no spare one, and so new connections stay in the backlog.
class HttpServer::Acceptor {
 public:
  Acceptor(HttpServer& server, Listener listener)
      : server_(server),
        listener_(std::move(listener)),
        on_socket_(is_unix_socket(listener_.socket)),
        waiters_(on_socket_ ? server.socket_waiters_ : server.tcp_waiters_) {}

  // These three need the server's lock.

  /// False if the system has no thread to give.
  bool ensure_spare_thread() {
    if (spare_threads_ > 0) return true;
    const auto start = [](void* self) -> void* {
      static_cast<Acceptor*>(self)->work();
      return nullptr;
    };
    pthread_attr_t attributes;
    ::pthread_attr_init(&attributes);
    ::pthread_attr_setstacksize(&attributes, kConnectionStackBytes);
    ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread{};
    if (::pthread_create(&thread, &attributes, start, this) == 0) ++spare_threads_;
    ::pthread_attr_destroy(&attributes);
    return spare_threads_ > 0;
  }

  [[nodiscard]] bool is_in_use() const { return !on_socket_ || waiters_ + others_ > 0; }

  void replace_unix_socket(const Fd& socket) const {
    if (!on_socket_) return;
    ::shutdown(listener_.socket.get(), SHUT_RD);  // Wakes the spare threads, which accept again.
    ::dup3(socket.get(), listener_.socket.get(), O_CLOEXEC);
  }

 private:
  void work() {
    while (true) {
      const Fd connection(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (connection) {
        if (!serve(connection)) return;
      } else if (errno != ECONNABORTED && errno != EINTR) {
        // Short of descriptors or memory, it would fail again at full speed.
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
      }
    }
  }

  /// Gives whether this thread is still needed.
  bool serve(const Fd& connection) {
    std::unique_lock lock(server_.mutex_);
    --spare_threads_;
    if (++others_ < server_.limits_.others) ensure_spare_thread();
    lock.unlock();

    bool waiting = false;
    try {
      serve_connection(connection.get(), on_socket_, listener_, {},
                       {.will_wait = [&] { count_as_waiter(waiting); },
                        .keep_open = [&] { return count_as_idle(waiting); },
                        .after_request = server_.on_activity_});
    } catch (const std::exception& error) {
      log_event("connection_failed", {{"message", error.what()}});
    }

    lock.lock();
    --(waiting ? waiters_ : others_);
    server_.on_activity_();
    const bool needed =
        spare_threads_ < kMostSpareThreads && spare_threads_ + others_ < server_.limits_.others;
    if (needed) ++spare_threads_;
    return needed;
  }

  void count_as_waiter(bool& waiting) {
    const std::scoped_lock lock(server_.mutex_);
    if (waiting) return;
    const std::size_t all = server_.socket_waiters_ + server_.tcp_waiters_;
    const std::size_t most = server_.limits_.waiters;
    if (all >= most || (!on_socket_ && waiters_ >= most / 2)) {
      throw too_many_waiters(all, "open files (ulimit -n)");
    }
    if (others_ <= server_.limits_.others && !ensure_spare_thread()) {
      throw too_many_waiters(all, "processes (ulimit -u)");
    }
    --others_;
    ++waiters_;
    waiting = true;
  }

  /// False where idle connections would hold more than half of the listener's places.
  bool count_as_idle(bool& waiting) {
    const std::scoped_lock lock(server_.mutex_);
    if (others_ + (waiting ? 1 : 0) > server_.limits_.others / 2) return false;
    if (std::exchange(waiting, false)) {
      --waiters_;
      ++others_;
    }
    return true;
  }

  HttpServer& server_;
  Listener listener_;
  bool on_socket_;
  std::size_t& waiters_;
  std::size_t others_ = 0;
  std::size_t spare_threads_ = 0;
};

HttpServer::HttpServer(std::function<void()> on_activity, ConnectionLimits limits)
    : on_activity_(std::move(on_activity)), limits_(limits) {}

HttpServer::~HttpServer() = default;

void HttpServer::add(Listener listener) {
  const std::scoped_lock lock(mutex_);
  acceptors_.push_back(std::make_unique<Acceptor>(*this, std::move(listener)));
  if (acceptors_.back()->ensure_spare_thread()) return;
  acceptors_.pop_back();
  throw unavailable("flowd cannot start a thread: raise its limit on processes");
}

void HttpServer::replace_unix_socket(const Fd& socket) {
  const std::scoped_lock lock(mutex_);
  for (const auto& acceptor : acceptors_) acceptor->replace_unix_socket(socket);
}

bool HttpServer::is_in_use() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(acceptors_, &Acceptor::is_in_use);
}

}  // namespace flow
