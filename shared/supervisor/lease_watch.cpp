#include "shared/supervisor/lease_watch.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <ctime>
#include <new>
#include <utility>

#include "shared/base/error.hpp"
#include "shared/os/processes.hpp"

namespace flow {

SharedLease* SharedLease::share(LeaseTerms terms) {
  return new (share_memory(sizeof(SharedLease))) SharedLease(terms);
}

LeaseWatch::LeaseWatch(const SharedLease& lease)
    : lease_(lease), timer_(make_continuing_timer(CLOCK_BOOTTIME)) {
  if (timer_ < 0) throw_errno("timer_create");
}

LeaseWatch::~LeaseWatch() { ::syscall(SYS_timer_delete, timer_); }

LeaseWatch::State LeaseWatch::look() {
  constexpr long kRepeatNanoseconds = 100'000'000;  // In case this process is stopped again.
  const Duration now = uptime_now();
  const Duration stop = lease_.renewed_at() + lease_.terms().stop_after();
  const Duration kill = lease_.renewed_at() + lease_.terms().kill_after();
  if (now >= kill) return State::kOver;
  const Duration next = now < stop ? stop : kill;
  if (std::exchange(alarm_, next) != next) {
    const std::chrono::nanoseconds part = next % std::chrono::seconds(1);
    const itimerspec setting{{0, kRepeatNanoseconds},
                             {next / std::chrono::seconds(1), part.count()}};
    ::syscall(SYS_timer_settime, timer_, TIMER_ABSTIME, &setting, nullptr);
  }
  return now < stop ? State::kHeld : State::kEnding;
}

}  // namespace flow
