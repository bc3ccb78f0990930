#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"

namespace flow {

/// The five fields of an expression, each as a bit for every value that it allows.
struct CronFields {
  std::uint64_t minutes = 0;
  std::uint64_t hours = 0;
  std::uint64_t days = 0;
  std::uint64_t months = 0;
  std::uint64_t weekdays = 0;  ///< Sunday is bit 0.
  /// Neither day field starts with `*`, so a date needs to fit only one of them.
  bool either_day = false;
  /// Neither minute nor hour starts with `*`, so daylight saving neither skips nor repeats it.
  bool fixed_time = false;
};

/// Throws Error, also for a date that no year has.
CronFields parse_cron(std::string_view expression);

/// Whether the name is in the machine's zone database. `check_time_zone` throws Error if not.
bool is_time_zone(const std::string& name);
void check_time_zone(const std::string& name);

/// A schedule by the rules of Debian's cron.
class Cron {
 public:
  /// An empty zone is the machine's. Throws Error.
  Cron(std::string_view expression, std::string zone);

  /// The first slot later than `after`. Nothing where daylight saving swallows every slot.
  [[nodiscard]] std::optional<WallTime> next(WallTime after) const;

  /// RFC 3339 with the zone's offset: 2027-03-14T03:00:00-04:00.
  [[nodiscard]] std::string format(WallTime time) const;

 private:
  CronFields fields_;
  std::string zone_;
};

}  // namespace flow
