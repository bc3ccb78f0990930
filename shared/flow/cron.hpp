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

/// Where both day fields are set, which few expect to mean either of them, a sentence that says so.
std::optional<std::string> either_day_notice(std::string_view expression);

/// The zone that a value of TZ stands for, or "" for the machine's. Throws an Error where no zone
/// is exactly that, as for POSIX rules of daylight saving.
std::string time_zone_of_tz(std::string_view tz);

/// Throws an Error unless it is a name in the machine's zone database, or an offset such as +09:00.
void check_time_zone(const std::string& name);

/// A schedule by the rules of Debian's cron.
class Cron {
 public:
  /// An empty zone is that of this process's TZ, or else the machine's. Throws Error.
  Cron(std::string_view expression, std::string zone);

  /// The first slot later than `after`. Nothing where daylight saving swallows every slot.
  [[nodiscard]] std::optional<WallTime> next(WallTime after) const;

  /// RFC 3339 with the zone's offset: 2027-03-14T03:00:00-04:00.
  [[nodiscard]] std::string format(WallTime time) const;

  /// Reads RFC 3339, or a date with or without a time of day, which are then in the zone. Throws
  /// Error.
  [[nodiscard]] WallTime parse(const std::string& text) const;

 private:
  CronFields fields_;
  std::string zone_;
};

}  // namespace flow
