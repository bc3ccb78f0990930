#pragma once

#include <chrono>
#include <ctime>

#include "shared/os/file.hpp"

namespace flow {

/// Lets any thread end another's poll(2).
class Waker {
 public:
  Waker();

  void wake() const;
  void clear() const;
  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

inline timespec timespec_of(std::chrono::nanoseconds time) {
  return {time / std::chrono::seconds(1), (time % std::chrono::seconds(1)).count()};
}

/// Ends a poll(2) at a set time.
class Alarm {
 public:
  using Time = std::chrono::steady_clock::time_point;

  Alarm();

  /// Readable from then on, until it is set again. Time::max() means never.
  void set(Time when) const;
  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  Fd fd_;
};

}  // namespace flow
