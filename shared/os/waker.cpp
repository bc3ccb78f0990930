#include "shared/os/waker.hpp"

#include <sys/eventfd.h>
#include <sys/timerfd.h>

#include <algorithm>

#include "shared/base/error.hpp"

namespace flow {

Waker::Waker() : fd_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!fd_) throw_errno("eventfd");
}

void Waker::wake() const { ::eventfd_write(fd_.get(), 1); }

void Waker::clear() const {
  eventfd_t count = 0;
  ::eventfd_read(fd_.get(), &count);
}

Alarm::Alarm() : fd_(::timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) {
  if (!fd_) throw_errno("timerfd_create");
}

void Alarm::set(Time when) const {
  itimerspec setting{};
  if (when != Time::max()) {
    // Zero would turn it off.
    const auto since_start =
        std::max<std::chrono::nanoseconds>(when.time_since_epoch(), std::chrono::nanoseconds(1));
    const auto seconds = std::chrono::floor<std::chrono::seconds>(since_start);
    setting.it_value = {.tv_sec = seconds.count(), .tv_nsec = (since_start - seconds).count()};
  }
  ::timerfd_settime(fd_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace flow
