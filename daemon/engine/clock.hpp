#pragma once

#include <string>

#include "daemon/store/time_anchor.hpp"
#include "shared/base/time.hpp"

namespace flow {

/// The seam between the engine and time.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual WallTime wall() const = 0;
  /// Counts through sleep, and is never set.
  [[nodiscard]] virtual Duration uptime() const = 0;
  [[nodiscard]] virtual std::string boot_id() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] WallTime wall() const override { return wall_now(); }
  [[nodiscard]] Duration uptime() const override;
  [[nodiscard]] std::string boot_id() const override;
};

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
