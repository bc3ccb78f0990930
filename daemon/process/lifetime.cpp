#include "daemon/process/lifetime.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <malloc.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <system_error>
#include <tuple>
#include <utility>

#include "daemon/base/log.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"
#include "shared/os/unix_socket.hpp"
#include "shared/os/waker.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace flow {
namespace {

/// `rm -r` of the home may take the socket before the lock, and would fail over a new one.
constexpr int kQuietBeforeNewSocketMs = 200;

/// Counted from the first activity and not the last, so that a trickle of requests cannot put it
/// off.
constexpr Duration kTimeToSettle = std::chrono::seconds(1);

Fd take_stop_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTERM);
  ::sigaddset(&signals, SIGINT);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Fd(::signalfd(-1, &signals, SFD_CLOEXEC));
}

Fd watch_home_entries(const Home& home) {
  Fd changes(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (::inotify_add_watch(changes.get(), home.path().c_str(), IN_DELETE | IN_MOVE) < 0) {
    log_event("home_unwatched", {{"message", "No inotify watch is left for this user"}});
  }
  return changes;
}

ino_t inode_at(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

bool drain_notices(const Fd& source) {
  std::array<char, 4096> notices{};
  return ::read(source.get(), notices.data(), notices.size()) > 0;
}

}  // namespace

std::string_view name_of(StopCause cause) {
  constexpr std::array kNames = {"idle", "home_deleted", "signal", "stop", "restart"};
  return kNames.at(static_cast<std::size_t>(cause));
}

Lifetime::Lifetime(const Home& home, const HomeLock& lock, std::optional<Duration> idle_limit)
    : home_(home),
      lock_(lock),
      idle_limit_(idle_limit),
      signals_(take_stop_signals()),
      timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      home_changes_(watch_home_entries(home)) {
  if (!signals_ || !timer_)
    throw Error(ErrorKind::kUnavailable, "no_descriptors", "Too many files are open");
  touch();
}

Fd Lifetime::listen() {
  Fd socket = listen_unix(home_.socket());
  socket_inode_ = inode_at(home_.socket());
  return socket;
}

bool Lifetime::has_socket() const {
  return socket_inode_ != 0 && inode_at(home_.socket()) == socket_inode_;
}

void Lifetime::replace_socket(const std::function<void(const Fd&)>& use_socket) try {
  use_socket(listen());
  socket_failed_ = false;
  log_event("socket_replaced", Json::object());
} catch (const std::system_error& error) {
  if (!std::exchange(socket_failed_, true)) log_event("socket_lost", {{"message", error.what()}});
}

/// Zero stops it.
void Lifetime::set_timer(Duration time) const {
  const itimerspec once{.it_value = timespec_of(time)};
  ::timerfd_settime(timer_.get(), 0, &once, nullptr);
}

void Lifetime::touch() const {
  if (active_.exchange(true)) return;
  set_timer(std::min(kTimeToSettle, idle_limit_.value_or(kTimeToSettle)));
}

void Lifetime::settle() {
  set_timer(idle_limit_.value_or(Duration::zero()));
  active_ = false;  // Only now, or the line above could undo a `touch`.
  ::malloc_trim(0);
}

void Lifetime::request(StopCause cause) {
  requested_ = cause;
  requests_.wake();
}

StopCause Lifetime::wait(const std::function<bool()>& is_busy,
                         const std::function<void(const Fd&)>& use_socket) {
  std::array<pollfd, 4> polled = {{{signals_.get(), POLLIN},
                                   {requests_.fd(), POLLIN},
                                   {timer_.get(), POLLIN},
                                   {home_changes_.get(), POLLIN}}};
  const auto& [signalled, requested, timer, changes] = polled;
  while (!lock_.is_deleted()) {
    const auto lacks_socket = [&] { return !has_socket() && lock_.is_in_place(); };
    const int patience_ms = lacks_socket() ? kQuietBeforeNewSocketMs : -1;
    const int ready = ::poll(polled.data(), polled.size(), patience_ms);
    if (ready == 0 && lacks_socket()) replace_socket(use_socket);
    if (ready <= 0) continue;
    if (signalled.revents != 0) return StopCause::kSignal;
    if (requested.revents != 0) return requested_;
    if (changes.revents != 0) drain_notices(home_changes_);
    if (timer.revents == 0 || !drain_notices(timer_)) continue;
    if (active_) {
      settle();
    } else if (!is_busy()) {
      return StopCause::kIdle;
    }
  }
  if (has_socket()) ::unlink(home_.socket().c_str());
  return StopCause::kHomeDeleted;
}

void prepare_process() {
  ::umask(S_IRWXG | S_IRWXO);
  // Both would end the daemon where an error from write(2) will do.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // Left to itself, glibc raises both after one large request. Each thread's heap then keeps up to
  // 64 MB that is free, which malloc_trim does not reach.
  constexpr int kLargeBlockBytes = 1 << 20;
  ::mallopt(M_TRIM_THRESHOLD, kLargeBlockBytes);
  ::mallopt(M_MMAP_THRESHOLD, kLargeBlockBytes);
}

void report_ready() {
  std::ignore = ::write(STDERR_FILENO, "", 1);
  ::dup2(open_file("/dev/null", O_WRONLY).get(), STDERR_FILENO);
}

void announce_start(const Home& home, const Config& config,
                    const std::vector<std::string>& addresses) {
  log_event("daemon_started", {{"pid", ::getpid()},
                               {"version", FLOW_VERSION},
                               {"on_demand", config.on_demand},
                               {"listen", addresses}});
  if (config.on_demand) return report_ready();
  std::string line = fmt::format("flowd {} serves {}", FLOW_VERSION, home.path());
  for (const std::string& address : addresses) line += ", and http://" + address;
  std::fprintf(stderr, "%s\n", line.c_str());
}

void end_process(const Home& home, const Config& config, StopCause cause) {
  log_event("daemon_stopped", {{"pid", ::getpid()}, {"reason", name_of(cause)}});
  // Whoever stops a daemon that they started also decides when the next one starts.
  if (cause == StopCause::kSignal && !config.on_demand) set_stop_mark(home);
  // A home that was deleted may have been made again, with another daemon's socket in it.
  if (cause != StopCause::kHomeDeleted) ::unlink(home.socket().c_str());
  if (cause == StopCause::kRestart && !config.on_demand) {
    try {
      exec_with_own_arguments(own_program());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "flowd: Cannot restart: %s\n", error.what());
      ::_exit(1);
    }
  }
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();
#endif
  ::_exit(0);  // Other threads still run, so no destructor may.
}

}  // namespace flow
