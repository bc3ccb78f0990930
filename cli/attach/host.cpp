#include "cli/attach/host.hpp"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <system_error>

#include "cli/client/interrupts.hpp"
#include "shared/base/error.hpp"
#include "shared/os/processes.hpp"
#include "shared/protocol/host_link.hpp"
#include "shared/supervisor/channel.hpp"

namespace flow {
namespace {

/// They are idle by then, unless this process gives up on a run that goes on.
constexpr int kLongestWaitForSupervisorsMs = 500;

sigset_t only_terminal_stop() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGTSTP);
  return signals;
}

/// The daemon sees this process go, and so its run keeps no slot.
Error no_process_error(const std::system_error& error) {
  return unavailable("Cannot start a process: " + error.code().message());
}

/// A command line may make a second request, by when the first has installed its handlers.
const SignalState& signals_at_start() {
  static const SignalState state = SignalState::current();
  return state;
}

}  // namespace

Host::Host(Hosting hosting, CommandStdio* stdio)
    : hosting_(std::move(hosting)), stdio_(stdio), id_(new_host_id()) {
  hosting_.signals = signals_at_start();
  // If it were ignored, a supervisor's pid could be another's by the time that it is signalled.
  if (hosting_.signals.ignores(SIGCHLD)) std::ignore = std::signal(SIGCHLD, SIG_DFL);
  std::tie(presence_, supervisors_presence_) = make_channel();
  hosting_.presence = supervisors_presence_.get();
}

Fd Host::new_link() {
  auto [ours, theirs] = make_channel();
  if (!std::exchange(has_linked_, true)) {
    if (hosting_.lease == nullptr) lock_ = hold_presence(Home::locate(), id_);
    auto [offered, kept] = make_channel();
    if (!send_message(ours.get(), MessageKind::kOffer, {}, offered.get())) throw_errno("send");
    first_channel_ = std::move(kept);
  }
  const std::scoped_lock lock(mutex_);
  if (thread_.joinable()) waker_.wake();
  link_ = std::move(ours);
  return std::move(theirs);
}

void Host::begin() {
  if (std::exchange(has_begun_, true)) return;
  // An `exec` stops as its command does, by the terminal's own signal.
  if (const sigset_t stop = only_terminal_stop(); !hosting_.transparent) {
    ::pthread_sigmask(SIG_BLOCK, &stop, nullptr);
    stop_requests_.reset(::signalfd(-1, &stop, SFD_CLOEXEC | SFD_NONBLOCK));
  }
  try {
    start_supervisor(std::exchange(first_channel_, {}));
  } catch (const std::system_error& error) {
    throw no_process_error(error);
  }
}

std::array<int, 2> Host::awaited() const {
  if (!has_begun_ || thread_.joinable()) return {-1, -1};
  return {stop_requests_.get(), link_.get()};
}

void Host::serve_in_background() try {
  if (!has_begun_ || closing_ || thread_.joinable()) return;
  const AllSignalsBlocked blocked;
  thread_ = std::thread(&Host::serve, this);
} catch (const std::system_error& error) {
  throw no_process_error(error);
}

Fd Host::supervisor_for_own_use() {
  auto [ours, theirs] = make_channel();
  start_supervisor(theirs);
  return std::move(ours);
}

void Host::start_supervisor(const Fd& channel) {
  reap();
  if (stdio_ != nullptr) hosting_.stdio = stdio_->begin_attempt();
  supervisors_.insert(fork_supervisor(hosting_, channel));
}

void Host::serve() {
  while (!closing_) {
    std::unique_lock lock(mutex_);
    std::array<pollfd, 3> watches{
        {{waker_.fd(), POLLIN}, {stop_requests_.get(), POLLIN}, {link_.get(), POLLIN}}};
    lock.unlock();
    if (::poll(watches.data(), watches.size(), -1) <= 0) continue;
    if (watches[0].revents != 0) {
      waker_.clear();
    } else if (watches[1].revents != 0) {
      suspend();
    } else {
      answer_daemon();
    }
  }
}

void Host::answer_daemon() {
  const std::scoped_lock lock(mutex_);
  const MessageKind kind = receive_message(link_.get(), MSG_DONTWAIT).kind;
  if (kind == MessageKind::kClosed) link_.reset();
  // After an interrupt, an `exec` has no further attempt, and is about to be cancelled.
  if (kind != MessageKind::kWanted || (hosting_.transparent && Interrupts::count() > 0)) return;
  try {
    const auto [offered, kept] = make_channel();
    start_supervisor(kept);
    send_message(link_.get(), MessageKind::kOffer, {}, offered.get());
  } catch (const std::system_error& error) {
    send_message(link_.get(), MessageKind::kShortage, error.code().message());
  }
}

void Host::suspend() {
  signalfd_siginfo request{};
  if (::read(stop_requests_.get(), &request, sizeof request) <= 0) return;
  relay(SIGTSTP);
  succumb_to(SIGTSTP);
  relay(SIGCONT);
}

void Host::relay(int signal) {
  const std::scoped_lock lock(mutex_);
  for (const pid_t supervisor : supervisors_) relay_signal(supervisor, signal);
}

void Host::reap() {
  for (pid_t pid = 0; !supervisors_.empty() && (pid = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
    supervisors_.erase(pid);
  }
  // Those that have parted from this process say so.
  for (pid_t pid = 0; ::recv(presence_.get(), &pid, sizeof pid, MSG_DONTWAIT) > 0;) {
    supervisors_.erase(pid);
  }
}

bool Host::is_supervising() {
  const std::scoped_lock lock(mutex_);
  reap();
  return !supervisors_.empty();
}

void Host::close() {
  if (closing_.exchange(true)) return;
  ::shutdown(presence_.get(), SHUT_WR);
  if (thread_.joinable()) {
    waker_.wake();
    thread_.join();
  }
  await_supervisors();
  lock_.reset();
  link_.reset();
  const sigset_t stop = only_terminal_stop();
  if (stop_requests_) ::pthread_sigmask(SIG_UNBLOCK, &stop, nullptr);
}

/// They hold the caller's descriptors, a step that this process is part of would take them for
/// leftovers, and a container's first process may reap no orphan.
void Host::await_supervisors() {
  supervisors_presence_.reset();
  pollfd hung_up{presence_.get(), 0};
  const bool gone = TEMP_FAILURE_RETRY(::poll(&hung_up, 1, kLongestWaitForSupervisorsMs)) > 0;
  reap();
  if (!gone) return;
  for (const pid_t supervisor : supervisors_) TEMP_FAILURE_RETRY(::waitpid(supervisor, nullptr, 0));
}

}  // namespace flow
