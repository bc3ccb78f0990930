#include "daemon/engine/clock.hpp"

#include <algorithm>
#include <ctime>

#include "shared/os/file.hpp"
#include "shared/os/processes.hpp"

namespace flow {
namespace {

constexpr Duration kAnchorTolerance = std::chrono::seconds(1);

}  // namespace

Duration SystemClock::uptime() const { return uptime_now(); }

std::string SystemClock::boot_id() const {
  constexpr std::size_t kUuidLength = 36;
  return read_file("/proc/sys/kernel/random/boot_id", kUuidLength).substr(0, kUuidLength);
}

EngineTime::EngineTime(Database& db, const Clock& clock)
    : clock_(clock), anchor_(store::find_anchor(db).value_or(TimeAnchor{})) {
  std::string boot_id = clock.boot_id();
  if (boot_id == anchor_.boot_id) return;
  const Instant now = std::max(anchor_.epoch + clock.wall().time_since_epoch(), anchor_.latest);
  anchor_.boot_id = std::move(boot_id);
  anchor_.boot = now - clock.uptime();
}

Moment EngineTime::now() const { return {clock_.wall(), anchor_.boot + clock_.uptime()}; }

void EngineTime::record(Database& db) {
  const Moment moment = now();
  const Instant epoch = moment.instant - moment.wall.time_since_epoch();
  const bool fresh = moment.instant - anchor_.latest < kAnchorTolerance &&
                     std::chrono::abs(epoch - anchor_.epoch) < kAnchorTolerance;
  if (recorded_ && fresh) return;
  anchor_.epoch = epoch;
  anchor_.latest = moment.instant;
  store::put_anchor(db, anchor_);
  recorded_ = true;
}

}  // namespace flow
