#include "daemon/engine/clock.hpp"

#include <ctime>

#include "shared/os/file.hpp"

namespace flow {

Duration SystemClock::uptime() const {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::seconds(now.tv_sec) +
         std::chrono::floor<Duration>(std::chrono::nanoseconds(now.tv_nsec));
}

std::string SystemClock::boot_id() const {
  constexpr std::size_t kUuidLength = 36;
  return read_file("/proc/sys/kernel/random/boot_id", kUuidLength).substr(0, kUuidLength);
}

}  // namespace flow
