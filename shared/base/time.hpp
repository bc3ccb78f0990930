#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace flow {

using Duration = std::chrono::milliseconds;
using WallTime = std::chrono::sys_time<Duration>;

WallTime wall_now();

/// RFC 3339 in UTC with milliseconds: 2027-01-04T03:54:00.000Z.
std::string format_time(WallTime time);

/// Reads RFC 3339 with any offset, and with a T or a space before the time. Throws Error.
WallTime parse_time(std::string_view text);

/// Reads seconds ("90", "0.5") or parts with units ("500ms", "1h30m", "2d"), up to 100 years.
/// A positive value never rounds to zero, which often means "no limit". Throws Error.
Duration parse_duration(std::string_view text);

/// The shortest text that parse_duration reads back exactly: "0s", "500ms", "1h30m".
std::string format_duration(Duration duration);

/// A bare count of seconds: "30", "0.25".
std::string format_seconds(Duration duration);

}  // namespace flow
