#include "shared/flow/cron.hpp"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

/// 29 February on a given weekday can be 40 years away.
constexpr int kCronHorizonYears = 50;

using CivilLookup = absl::TimeZone::TimeInfo;

/// Of `[+-]H[:MM]`, in minutes.
std::optional<int> parse_zone_offset(std::string_view text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  const bool has_minutes = text.contains(':');
  const auto hours = parse_all_as<std::uint8_t>(take_until(text, ':'));
  const auto minutes = parse_all_as<std::uint8_t>(has_minutes ? text : "0");
  if (!hours || !minutes || *hours > 23 || *minutes > 59) return std::nullopt;
  return sign * (*hours * 60 + *minutes);
}

std::string format_zone_offset(int minutes) {
  return fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                     std::abs(minutes) % 60);
}

std::optional<absl::TimeZone> find_named_zone(const std::string& name) {
  // The library would also take a path, and read whatever is there.
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '/' || c == '_' || c == '-' || c == '+';
  };
  absl::TimeZone zone;
  const bool found = name.size() <= 64 && absl::ascii_isalpha(name[0]) &&
                     std::ranges::all_of(name, plain) && absl::LoadTimeZone(name, &zone);
  return found ? std::optional(zone) : std::nullopt;
}

/// The name of the zone whose file this is, or links to.
std::optional<std::string> zone_of_file(const std::string& path) {
  constexpr std::string_view kFolder = "/zoneinfo/";
  std::error_code missing;
  const std::string file = std::filesystem::canonical(path, missing);
  const std::size_t folder = file.rfind(kFolder);
  if (folder == std::string::npos) return std::nullopt;
  std::string name = file.substr(folder + kFolder.size());
  return find_named_zone(name) ? std::optional(std::move(name)) : std::nullopt;
}

/// The offset of a POSIX zone with no daylight saving, such as JST-9 or <+0530>-5:30.
std::optional<std::string> zone_of_posix_text(std::string_view text) {
  constexpr std::ptrdiff_t kShortestLabel = 3;
  const std::ptrdiff_t label =
      text.starts_with('<') ? static_cast<std::ptrdiff_t>(text.find('>') + 1)
                            : std::ranges::find_if_not(text, absl::ascii_isalpha) - text.begin();
  const auto west = parse_zone_offset(text.substr(static_cast<std::size_t>(label)));
  if (label < kShortestLabel || !west) return std::nullopt;
  return *west == 0 ? "UTC" : format_zone_offset(-*west);
}

absl::TimeZone load_time_zone(const std::string& given) {
  const std::string name = given.empty() ? time_zone_of_tz(environment_text("TZ")) : given;
  if (name.empty()) return absl::LocalTimeZone();
  if (const auto zone = find_named_zone(name)) return *zone;
  const auto east = parse_zone_offset(name);
  if (east && format_zone_offset(*east) == name) return absl::FixedTimeZone(*east * 60);
  throw invalid(
      fmt::format("'{}' is not a time zone. Write a name from /usr/share/zoneinfo, such as "
                  "Europe/Riga or UTC, or an offset such as +09:00",
                  excerpt(name)));
}

bool cron_allows(std::uint64_t bits, int value) { return (bits >> value & 1) != 0; }

bool cron_allows_day(const CronFields& fields, absl::CivilDay day) {
  const int weekday = (static_cast<int>(absl::GetWeekday(day)) + 1) % 7;  // Abseil's Monday is 0.
  const bool by_date = cron_allows(fields.days, day.day());
  const bool by_weekday = cron_allows(fields.weekdays, weekday);
  return fields.either_day ? by_date || by_weekday : by_date && by_weekday;
}

/// The first reading of a wall clock, from `at` on, that the fields allow. parse_cron has made
/// sure that there is one.
absl::CivilMinute first_cron_reading(const CronFields& fields, absl::CivilMinute at) {
  while (true) {
    if (!cron_allows(fields.months, at.month())) {
      at = absl::CivilMonth(at) + 1;
    } else if (!cron_allows_day(fields, absl::CivilDay(at))) {
      at = absl::CivilDay(at) + 1;
    } else if (!cron_allows(fields.hours, at.hour())) {
      at = absl::CivilHour(at) + 1;
    } else if (!cron_allows(fields.minutes, at.minute())) {
      ++at;
    } else {
      return at;
    }
  }
}

/// The first slot whose reading of the clock is later than that of `after`.
absl::Time next_cron_slot(const CronFields& fields, absl::TimeZone zone, absl::Time after) {
  absl::CivilMinute reading = absl::ToCivilMinute(after, zone);
  const auto last_year = reading.year() + kCronHorizonYears;
  while (reading.year() <= last_year) {
    reading = first_cron_reading(fields, reading + 1);
    const CivilLookup when = zone.At(reading);
    if (when.kind == CivilLookup::SKIPPED) {
      if (fields.fixed_time) return when.trans;
    } else if (when.pre > after) {
      return when.pre;
    } else if (!fields.fixed_time && when.post > after) {
      return when.post;
    }
  }
  return absl::InfiniteFuture();
}

/// Where the clock is about to go back over `after`: the first slot in the repeated stretch.
absl::Time repeated_cron_slot(const CronFields& fields, absl::TimeZone zone, absl::Time after) {
  const CivilLookup now = zone.At(absl::ToCivilSecond(after, zone));
  if (fields.fixed_time || now.kind != CivilLookup::REPEATED || after >= now.trans) {
    return absl::InfiniteFuture();
  }
  const CivilLookup when =
      zone.At(first_cron_reading(fields, absl::ToCivilMinute(now.trans, zone)));
  return when.kind == CivilLookup::REPEATED ? when.post : absl::InfiniteFuture();
}

}  // namespace

std::string time_zone_of_tz(std::string_view tz) {
  std::string text(tz.substr(tz.starts_with(':') ? 1 : 0));
  if (text.empty() || text == "/etc/localtime") return "";
  if (find_named_zone(text)) return text;
  if (auto zone = text.starts_with('/') ? zone_of_file(text) : zone_of_posix_text(text)) {
    return std::move(*zone);
  }
  throw invalid(fmt::format(
      "A schedule cannot follow TZ={}, which is neither a zone in /usr/share/zoneinfo nor a fixed "
      "offset. Set `timezone:` on the trigger, or --timezone, to a name such as Europe/Riga",
      excerpt(tz)));
}

std::optional<std::string> either_day_notice(std::string_view expression) {
  if (!parse_cron(expression).either_day) return std::nullopt;
  return fmt::format(
      "The schedule '{}' sets both day fields, so it fires on either: on those days of the month, "
      "and also on those days of the week. If both must fit, set one to * and test it in an `if`",
      excerpt(expression));
}

void check_time_zone(const std::string& name) { load_time_zone(name); }

Cron::Cron(std::string_view expression, std::string zone)
    : fields_(parse_cron(expression)), zone_(std::move(zone)) {
  check_time_zone(zone_);
}

std::optional<WallTime> Cron::next(WallTime after) const {
  const absl::TimeZone zone = load_time_zone(zone_);
  const absl::Time from = absl::FromUnixMillis(after.time_since_epoch().count());
  const absl::Time slot =
      std::min(next_cron_slot(fields_, zone, from), repeated_cron_slot(fields_, zone, from));
  if (slot == absl::InfiniteFuture()) return std::nullopt;
  return WallTime(Duration(absl::ToUnixMillis(slot)));
}

std::string Cron::format(WallTime time) const {
  return absl::FormatTime(absl::RFC3339_sec, absl::FromUnixMillis(time.time_since_epoch().count()),
                          load_time_zone(zone_));
}

WallTime Cron::parse(const std::string& text) const {
  std::string spelt = text;
  std::ranges::replace(spelt, ' ', 'T');
  for (const char* form :
       {"%E4Y-%m-%d", "%E4Y-%m-%dT%H:%M", "%E4Y-%m-%dT%H:%M:%S", "%E4Y-%m-%dT%H:%M:%E*S%Ez"}) {
    absl::Time time;
    // The library also reads words for the infinite past and future.
    if (!text.starts_with("inf") &&
        absl::ParseTime(form, spelt, load_time_zone(zone_), &time, nullptr)) {
      return WallTime(Duration(absl::ToUnixMillis(time)));
    }
  }
  throw invalid(
      fmt::format("'{}' is not a time. Write 2027-03-01 or 2027-03-01T06:00 for one in the "
                  "schedule's zone, or 2027-03-01T06:00:00Z",
                  excerpt(text)));
}

}  // namespace flow
