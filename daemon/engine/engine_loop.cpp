
#include <poll.h>
#include <sys/timerfd.h>

#include <array>

#include "daemon/engine/engine.hpp"
#include "shared/base/error.hpp"
#include "shared/os/waker.hpp"

namespace flow {
namespace {

/// Readable from a time on one of the system's clocks until it is set to another.
class AlarmClock {
 public:
  explicit AlarmClock(clockid_t clock) : fd_(::timerfd_create(clock, TFD_CLOEXEC)) {
    if (!fd_) throw_errno("timerfd_create");
  }

  void set(std::optional<Duration> time) {
    if (time == time_) return;
    time_ = time;
    itimerspec setting{};
    // Zero would switch it off.
    if (time) setting.it_value = timespec_of(std::max(*time, Duration(1)));
    ::timerfd_settime(fd_.get(), TFD_TIMER_ABSTIME, &setting, nullptr);
  }

  /// After it rang: the wall clock may have been set back since, so the next `set` must count.
  void forget() { time_ = Duration::min(); }

  [[nodiscard]] int fd() const { return fd_.get(); }

 private:
  Fd fd_;
  std::optional<Duration> time_;
};

}  // namespace

void run_engine_loop(Engine& engine, int stop_fd) {
  AlarmClock uptime_alarm(CLOCK_BOOTTIME);
  AlarmClock wall_alarm(CLOCK_REALTIME);
  std::array<pollfd, 5> sources{{{stop_fd, POLLIN},
                                 {wall_alarm.fd(), POLLIN},
                                 {uptime_alarm.fd(), POLLIN},
                                 {engine.operation_fd(), POLLIN},
                                 {engine.executor_fd(), POLLIN}}};
  while (sources[0].revents == 0) {
    engine.turn();
    const Alarms alarms = engine.alarms();
    if (sources[1].revents != 0) wall_alarm.forget();
    uptime_alarm.set(alarms.uptime);
    wall_alarm.set(alarms.wall ? std::optional(alarms.wall->time_since_epoch()) : std::nullopt);
    ::poll(sources.data(), sources.size(), -1);
  }
}

}  // namespace flow
