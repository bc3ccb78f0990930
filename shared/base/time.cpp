#include "shared/base/time.hpp"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

struct DurationUnit {
  std::string_view suffix;
  Duration length;
};

constexpr std::array<DurationUnit, 5> kDurationUnits{{{"d", std::chrono::days(1)},
                                                      {"h", std::chrono::hours(1)},
                                                      {"m", std::chrono::minutes(1)},
                                                      {"s", std::chrono::seconds(1)},
                                                      {"ms", Duration(1)}}};
constexpr Duration kLongestDuration = std::chrono::days(36500);

Error bad_duration(std::string_view text, std::string_view reason) {
  return invalid(
      fmt::format("'{}' is not a duration: {}. Write seconds, or use the units ms, s, m, h and d, "
                  "as in 90, 500ms or 1h30m",
                  text, reason));
}

std::string_view take_prefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  return prefix;
}

/// Consumes one number and its unit from `rest`, and gives its length in milliseconds.
double take_duration_part(std::string_view& rest, std::string_view whole) {
  const bool first = rest.size() == whole.size();
  double count = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), count);
  if (error != std::errc() || !std::isfinite(count)) throw bad_duration(whole, "expected a number");
  if (std::signbit(count)) throw bad_duration(whole, "it is negative");
  take_prefix(rest, static_cast<std::size_t>(end - rest.data()));
  if (first && rest.empty()) return count * 1000;
  const std::string_view suffix = take_prefix(rest, rest.find_first_of("0123456789. "));
  const auto* unit = std::ranges::find(kDurationUnits, suffix, &DurationUnit::suffix);
  if (unit == kDurationUnits.end()) {
    throw bad_duration(whole, suffix.empty() ? "a number has no unit"
                                             : fmt::format("the unit '{}' is unknown", suffix));
  }
  return count * static_cast<double>(unit->length.count());
}

/// Only what format_time writes. A large run has tens of thousands of these, and the library's
/// general parser is slow.
std::optional<WallTime> parse_own_time(std::string_view text) {
  constexpr std::string_view kShape = "0000-00-00T00:00:00.000Z";
  const auto fits = [](char c, char shape) {
    return shape == '0' ? c >= '0' && c <= '9' : c == shape;
  };
  if (!std::ranges::equal(text, kShape, fits)) return std::nullopt;
  const auto at = [&](std::size_t from, std::size_t size) {
    return parse_all_as<int>(text.substr(from, size)).value_or(0);
  };
  const auto date = std::chrono::year(at(0, 4)) / at(5, 2) / at(8, 2);
  const std::chrono::hours hours(at(11, 2));
  const std::chrono::minutes minutes(at(14, 2));
  const std::chrono::seconds seconds(at(17, 2));
  const bool in_range = hours.count() < 24 && minutes.count() < 60 && seconds.count() < 60;
  if (!date.ok() || at(0, 4) == 0 || !in_range) return std::nullopt;
  return std::chrono::sys_days(date) + hours + minutes + seconds + Duration(at(20, 3));
}

}  // namespace

WallTime wall_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

std::string format_time(WallTime time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  // A large run has many thousands of times, and padding by format takes ten times as long.
  std::string text = "0000-00-00T00:00:00.000Z";
  const auto put = [&](std::size_t last_digit, auto number) {
    for (std::size_t at = last_digit + 1; at > 0 && text[at - 1] == '0'; number /= 10)
      text[--at] = static_cast<char>('0' + number % 10);
  };
  put(3, std::clamp(static_cast<int>(date.year()), 0, 9999));
  put(6, static_cast<unsigned>(date.month()));
  put(9, static_cast<unsigned>(date.day()));
  put(12, clock.hours().count());
  put(15, clock.minutes().count());
  put(18, clock.seconds().count());
  put(22, clock.subseconds().count());
  return text;
}

WallTime parse_time(std::string_view text) {
  if (const auto own = parse_own_time(text)) return *own;
  absl::Time time;
  const auto reads_as = [&](const char* format) {
    return absl::ParseTime(format, std::string(text), &time, nullptr);
  };
  // The second is how `date --rfc-3339` and databases print it.
  const bool parsed = reads_as(absl::RFC3339_full) || reads_as("%Y-%m-%d %H:%M:%E*S%Ez");
  const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (!parsed || year < 1 || year > 9999) {
    throw invalid(fmt::format(
        "'{}' is not a time. Write RFC 3339 with an offset, as in 2030-01-31T09:00:00Z", text));
  }
  return WallTime(Duration(absl::ToUnixMillis(time)));
}

Duration parse_duration(std::string_view text) {
  std::string_view rest = text;
  double milliseconds = take_duration_part(rest, text);
  while (!rest.empty()) milliseconds += take_duration_part(rest, text);
  if (milliseconds > static_cast<double>(kLongestDuration.count())) {
    throw bad_duration(text, "it is longer than 100 years");
  }
  return Duration(milliseconds > 0 ? std::max(1LL, std::llround(milliseconds)) : 0);
}

std::string format_duration(Duration duration) {
  std::string text;
  for (const DurationUnit& unit : kDurationUnits) {
    if (duration < unit.length) continue;
    text += fmt::format("{}{}", duration / unit.length, unit.suffix);
    duration %= unit.length;
  }
  return text.empty() ? "0s" : text;
}

std::string format_seconds(Duration duration) {
  return fmt::format("{}", std::chrono::duration<double>(duration).count());
}

}  // namespace flow
