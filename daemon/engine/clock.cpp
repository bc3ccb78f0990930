#include "daemon/engine/clock.hpp"

#include <ctime>

#include "shared/os/file.hpp"
#include "shared/os/processes.hpp"

namespace flow {

Duration SystemClock::uptime() const { return uptime_now(); }

std::string SystemClock::boot_id() const {
  constexpr std::size_t kUuidLength = 36;
  return read_file("/proc/sys/kernel/random/boot_id", kUuidLength).substr(0, kUuidLength);
}

}  // namespace flow
