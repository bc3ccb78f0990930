#pragma once

#include <poll.h>

#include <chrono>
#include <exception>
#include <functional>
#include <optional>
#include <thread>

#include "cli/client/client.hpp"

namespace flow {

/// Does all the waiting of one call. `patience` is how long a daemon that works may take to answer.
/// The call is withdrawn at an interrupt, or once the answer due at its time limit is that late,
/// and it is given up if the withdrawal gets no answer in that time either.
class CallWaiter {
 public:
  /// Thrown by any wait, once the patience has run out.
  struct GaveUp : std::exception {};

  /// A call that is made after an interrupt, such as a cancel, has only the patience.
  CallWaiter(StreamListener* listener, std::optional<Duration> time_limit, Duration patience);

  /// Serves the listener until `watch` (whose descriptor may be -1) is ready or `timeout` has
  /// passed. Returns early, with false, as the call is withdrawn.
  bool await(pollfd watch, std::optional<Duration> timeout = std::nullopt);
  /// Waits for longer the more `failures` there have been, up to about two seconds.
  void back_off(int failures);
  /// For a job that blocks. One that is given up goes on by itself, so it must own what it uses.
  void await_job(std::function<void()> job) const;

  /// The call's run is known. It may take any time, and an interrupt is the listener's business.
  void follow_run();

  /// Whether an interrupt or the time limit came while the run was not known.
  [[nodiscard]] bool is_withdrawn() const { return withdrawn_; }

 private:
  using Time = std::chrono::steady_clock::time_point;

  struct Woken {
    bool watch = false;
    bool listener = false;
  };

  [[nodiscard]] Woken poll_until(pollfd watch, Time end) const;
  void lose_patience();
  bool withdraw_at_limit();

  StreamListener* listener_;
  Duration patience_;
  Time deadline_ = Time::max();
  bool heeds_interrupts_;
  bool withdrawn_ = false;
};

/// Starts a thread that takes no signals, so that each one wakes the thread that waits.
std::thread start_thread_without_signals(std::function<void()> work);

}  // namespace flow
