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
  // Zero would turn it off.
  if (when != Time::max())
    setting.it_value = timespec_of(std::max(when.time_since_epoch(), Time::duration(1)));
  ::timerfd_settime(fd_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
}

}  // namespace flow
