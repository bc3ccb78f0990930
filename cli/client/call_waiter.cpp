#include "cli/client/call_waiter.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <memory>
#include <vector>

#include "cli/client/interrupts.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/waker.hpp"

namespace flow {

CallWaiter::CallWaiter(StreamListener* listener, std::optional<Duration> time_limit,
                       Duration patience)
    : listener_(listener), patience_(patience), heeds_interrupts_(Interrupts::count() == 0) {
  if (time_limit) deadline_ = steady_now() + *time_limit + patience;
  if (!heeds_interrupts_) lose_patience();
}

void CallWaiter::lose_patience() {
  heeds_interrupts_ = false;
  deadline_ = std::min(deadline_, steady_now() + patience_);
}

void CallWaiter::follow_run() {
  deadline_ = Time::max();
  heeds_interrupts_ = false;
  withdrawn_ = false;
}

bool CallWaiter::await(pollfd watch, std::optional<Duration> timeout) {
  const Time end = timeout ? steady_now() + *timeout : Time::max();
  while (true) {
    const Woken woken = poll_until(watch, std::min(end, deadline_));
    const bool asked = woken.listener && listener_->on_wake() == StreamListener::Next::kWithdraw;
    if (!withdrawn_ && (asked || (heeds_interrupts_ && Interrupts::count() > 0))) {
      withdrawn_ = true;
      lose_patience();
      return false;
    }
    // An answer that is there counts, however late this process comes to look.
    if (woken.watch) return true;
    if (steady_now() >= deadline_) return withdraw_at_limit();
    if (steady_now() >= end) return true;
  }
}

// A call that was sent again waits longer in the daemon than is left of its limit. Only the answer
// to a withdrawal tells whether its run was admitted at the last moment.
bool CallWaiter::withdraw_at_limit() {
  if (withdrawn_ || !heeds_interrupts_ || listener_ == nullptr) throw GaveUp();
  withdrawn_ = true;
  deadline_ = Time::max();
  lose_patience();
  return false;
}

CallWaiter::Woken CallWaiter::poll_until(pollfd watch, Time end) const {
  const auto interest = listener_ != nullptr ? listener_->interest() : StreamListener::Interest();
  std::vector<pollfd> polled = {watch, {heeds_interrupts_ ? interrupt_fd() : -1, POLLIN}};
  for (const auto& each : interest.watches) polled.push_back({each.fd, each.events});
  const Time due =
      interest.timeout_ms < 0 ? Time::max() : steady_now() + Duration(interest.timeout_ms);
  const int timeout_ms = poll_timeout(std::min(end, due));
  if (::poll(polled.data(), polled.size(), timeout_ms) < 0 && errno != EINTR) throw_errno("poll");
  const auto is_ready = [](const pollfd& each) { return each.revents != 0; };
  return {is_ready(polled.front()),
          std::any_of(polled.begin() + 2, polled.end(), is_ready) || steady_now() >= due};
}

void CallWaiter::back_off(int failures) {
  const Duration longest(30 << std::min(failures, 6));
  // Callers that were turned away together must not come back together.
  const auto chance = static_cast<unsigned char>(random_bytes(1).front());
  await({.fd = -1}, longest - longest * chance / (4 * UCHAR_MAX));
}

void CallWaiter::await_job(std::function<void()> job) const {
  struct Progress {
    Waker done;
    std::exception_ptr failure;
  };
  // The listener is not served meanwhile, as a call of its own could start a second daemon.
  CallWaiter alone(nullptr, std::nullopt, patience_);
  alone.deadline_ = std::min(alone.deadline_, deadline_);
  const auto progress = std::make_shared<Progress>();
  std::thread thread = start_thread_without_signals([progress, job = std::move(job)] {
    try {
      job();
    } catch (const std::exception&) {
      progress->failure = std::current_exception();
    }
    progress->done.wake();
  });
  try {
    for (bool done = false; !done;) done = alone.await({progress->done.fd(), POLLIN});
  } catch (const std::exception&) {
    thread.detach();
    throw;
  }
  thread.join();
  if (progress->failure) std::rethrow_exception(progress->failure);
}

std::thread start_thread_without_signals(std::function<void()> work) {
  return std::thread([work = std::move(work)] {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    work();
  });
}

}  // namespace flow
