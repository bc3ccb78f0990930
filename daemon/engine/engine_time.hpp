#pragma once

#include "daemon/engine/clock.hpp"
#include "daemon/store/time_anchor.hpp"

namespace flow {

/// Gives the present Instant. Within a boot that follows the uptime, so setting the clock changes
/// no cooldown or timer. Across a reboot only the wall clock can say how much time has passed, and
/// it is believed unless it went backwards.
class EngineTime {
 public:
  EngineTime(Database& db, const Clock& clock);

  [[nodiscard]] Moment now() const;
  [[nodiscard]] Duration uptime_at(Instant instant) const { return instant - anchor_.boot; }
  [[nodiscard]] const std::string& boot_id() const { return anchor_.boot_id; }

  /// Keeps the stored anchor fresh. Call it in each transaction that writes.
  void record(Database& db);
  /// After a rollback, which may have taken the last `record` with it.
  void forget_record() { recorded_ = false; }

 private:
  const Clock& clock_;
  TimeAnchor anchor_;
  bool recorded_ = false;
};

}  // namespace flow
