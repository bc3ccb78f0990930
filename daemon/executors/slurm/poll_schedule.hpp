#pragma once

#include <algorithm>

#include "shared/os/processes.hpp"

namespace flow {

/// When to look again at something that gives no notice of change: soon after news, and ever more
/// rarely without.
class PollSchedule {
 public:
  PollSchedule(Duration shortest, Duration longest)
      : shortest_(shortest), longest_(longest), interval_(shortest) {}

  [[nodiscard]] SteadyTime next() const { return next_; }
  [[nodiscard]] bool is_due() const { return next_ <= steady_now(); }

  /// News is expected within about this long. Never puts a look off.
  void hasten(Duration interval) {
    interval_ = std::min(interval_, interval);
    next_ = std::min<SteadyTime>(next_, steady_now() + interval_);
  }
  void hasten() { hasten(shortest_); }

  /// No look is due until `hasten` or `slacken`.
  void suspend() { next_ = kNever; }

  void slacken() {
    interval_ = std::min(interval_ * 3 / 2, longest_);
    next_ = std::min<SteadyTime>(next_, steady_now() + interval_);
  }

 private:
  Duration shortest_;
  Duration longest_;
  Duration interval_;
  SteadyTime next_ = kNever;
};

}  // namespace flow
