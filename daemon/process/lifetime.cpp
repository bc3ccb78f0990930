#include "daemon/process/lifetime.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>

#include "daemon/base/log.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

/// `rm -r` of the home may take the socket before the lock, and would fail over a new one.
constexpr int kQuietBeforeNewSocketMs = 200;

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
      idle_timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      home_changes_(watch_home_entries(home)) {
  if (!signals_ || !idle_timer_)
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

void Lifetime::touch() const {
  if (!idle_limit_) return;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(*idle_limit_);
  const itimerspec once{
      .it_value = {seconds.count(), std::chrono::nanoseconds(*idle_limit_ - seconds).count()}};
  ::timerfd_settime(idle_timer_.get(), 0, &once, nullptr);
}

void Lifetime::request(StopCause cause) {
  requested_ = cause;
  requests_.wake();
}

StopCause Lifetime::wait(const std::function<bool()>& is_busy,
                         const std::function<void(const Fd&)>& use_socket) {
  std::array<pollfd, 4> polled = {{{signals_.get(), POLLIN},
                                   {requests_.fd(), POLLIN},
                                   {idle_timer_.get(), POLLIN},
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
    if (timer.revents != 0 && drain_notices(idle_timer_) && !is_busy()) return StopCause::kIdle;
    if (changes.revents != 0) drain_notices(home_changes_);
  }
  if (has_socket()) ::unlink(home_.socket().c_str());
  return StopCause::kHomeDeleted;
}

}  // namespace flow
