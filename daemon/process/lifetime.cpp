#include "daemon/process/lifetime.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "daemon/base/log.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/unix_socket.hpp"

namespace flow {
namespace {

Fd take_stop_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTERM);
  ::sigaddset(&signals, SIGINT);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Fd(::signalfd(-1, &signals, SFD_CLOEXEC));
}

/// A folder with open files reports no deletion of its own, but its lock file's link count changes.
Fd watch_home_deletion(const Home& home) {
  Fd changes(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  if (::inotify_add_watch(changes.get(), home.lock().c_str(), IN_ATTRIB) < 0) {
    log_event("home_unwatched", {{"message", "No inotify watch is left for this user"}});
  }
  return changes;
}

bool drain_notices(const Fd& source) {
  std::array<char, 256> notices{};
  return ::read(source.get(), notices.data(), notices.size()) > 0;
}

}  // namespace

std::string_view name_of(StopCause cause) {
  constexpr std::array kNames = {"idle", "home_deleted", "signal", "stop", "restart"};
  return kNames.at(static_cast<std::size_t>(cause));
}

Lifetime::Lifetime(const Home& home, const HomeLock& lock, std::optional<Duration> idle_limit)
    : lock_(lock),
      idle_limit_(idle_limit),
      signals_(take_stop_signals()),
      idle_timer_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)),
      home_changes_(watch_home_deletion(home)) {
  if (!signals_ || !idle_timer_)
    throw Error(ErrorKind::kUnavailable, "no_descriptors", "Too many files are open");
  touch();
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

StopCause Lifetime::wait(const std::function<bool()>& is_busy) {
  std::array<pollfd, 4> polled = {{{signals_.get(), POLLIN},
                                   {requests_.fd(), POLLIN},
                                   {idle_timer_.get(), POLLIN},
                                   {home_changes_.get(), POLLIN}}};
  const auto& [signalled, requested, timer, changes] = polled;
  while (!lock_.is_deleted()) {
    if (::poll(polled.data(), polled.size(), -1) < 0) continue;
    if (signalled.revents != 0) return StopCause::kSignal;
    if (requested.revents != 0) return requested_;
    if (timer.revents != 0 && drain_notices(idle_timer_) && !is_busy()) return StopCause::kIdle;
    if (changes.revents != 0) drain_notices(home_changes_);
  }
  return StopCause::kHomeDeleted;
}

std::optional<pid_t> claim_home(const Home& home, HomeLock& lock) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (const std::optional<pid_t> holder = lock.claim_for_daemon()) {
    if (connect_unix(home.socket())) return holder;
    // The holder is between its lock and its socket, starting or ending. No one call waits for
    // whichever of the two changes first.
    if (std::chrono::steady_clock::now() > deadline) {
      throw unavailable(
          fmt::format("Process {} holds {} but does not answer: end it", *holder, home.lock()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return std::nullopt;
}

}  // namespace flow
