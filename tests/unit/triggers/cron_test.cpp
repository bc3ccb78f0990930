#include "shared/flow/cron.hpp"

#include <absl/time/time.h>
#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "shared/base/error.hpp"

namespace flow {
namespace {

std::string slots_after(const char* expression, const char* zone, const char* after, int count) {
  const Cron cron(expression, zone);
  std::string text;
  WallTime time = parse_time(after);
  for (int i = 0; i < count; ++i) {
    time = cron.next(time).value_or(WallTime{});
    text += (i == 0 ? "" : " ") + cron.format(time);
  }
  return text;
}

std::string cron_problem(const std::string& expression, const std::string& zone = "UTC") {
  try {
    const Cron cron(expression, zone);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST_CASE("a slot is strictly later, also from within its minute") {
  CHECK(slots_after("* * * * *", "UTC", "2030-01-01T00:00:00Z", 1) == "2030-01-01T00:01:00+00:00");
  CHECK(slots_after("* * * * *", "UTC", "2030-01-01T00:00:59.999Z", 1) ==
        "2030-01-01T00:01:00+00:00");
}

TEST_CASE("a fixed time that the clock jumps over runs once, at the jump") {
  CHECK(slots_after("10,40 2,3 * * *", "Europe/Berlin", "2030-03-31T00:00:00+01:00", 3) ==
        "2030-03-31T03:00:00+02:00 2030-03-31T03:10:00+02:00 2030-03-31T03:40:00+02:00");
  CHECK(slots_after("15 2 * * *", "Australia/Lord_Howe", "2030-10-06T00:00:00+10:30", 2) ==
        "2030-10-06T02:30:00+11:00 2030-10-07T02:15:00+11:00");
}

TEST_CASE("a fixed time that comes twice runs the first time") {
  CHECK(slots_after("20 2 * * *", "Europe/Berlin", "2030-10-27T00:00:00+02:00", 2) ==
        "2030-10-27T02:20:00+02:00 2030-10-28T02:20:00+01:00");
  CHECK(slots_after("20 2 * * *", "Europe/Berlin", "2030-10-27T02:05:00+01:00", 1) ==
        "2030-10-28T02:20:00+01:00");
}

TEST_CASE("a wildcard follows the clock through both changes, minute by minute") {
  absl::TimeZone zone;
  REQUIRE(absl::LoadTimeZone("Europe/Berlin", &zone));
  const Cron cron("*/25 2-3 * * *", "Europe/Berlin");
  const auto fits = [&zone](WallTime time) {
    const auto civil = absl::ToCivilMinute(absl::FromChrono(time), zone);
    return civil.minute() % 25 == 0 && (civil.hour() == 2 || civil.hour() == 3);
  };
  const std::chrono::minutes minute(1);
  for (const char* start : {"2030-03-30T23:00:00Z", "2030-10-26T23:00:00Z"}) {
    for (int i = 0; i < 300; ++i) {
      const WallTime after = parse_time(start) + i * minute;
      WallTime expected = after + minute;
      while (!fits(expected)) expected += minute;
      REQUIRE(cron.next(after) == expected);
    }
  }
}

TEST_CASE("daylight saving holds past 2037") {
  CHECK(slots_after("30 2 * * *", "America/New_York", "2050-03-12T00:00:00Z", 3) ==
        "2050-03-12T02:30:00-05:00 2050-03-13T03:00:00-04:00 2050-03-14T02:30:00-04:00");
  CHECK(slots_after("0 0 29 2 *", "UTC", "2096-03-01T00:00:00Z", 1) == "2104-02-29T00:00:00+00:00");
}

TEST_CASE("two day fields are alternatives, unless one starts with a star") {
  CHECK(slots_after("0 0 13 * fri", "UTC", "2030-01-05T00:00:00Z", 3) ==
        "2030-01-11T00:00:00+00:00 2030-01-13T00:00:00+00:00 2030-01-18T00:00:00+00:00");
  CHECK(slots_after("0 0 */12 * fri", "UTC", "2030-01-05T00:00:00Z", 2) ==
        "2030-01-25T00:00:00+00:00 2030-02-01T00:00:00+00:00");
}

TEST_CASE("spellings of one schedule agree") {
  const std::vector<std::pair<const char*, const char*>> pairs{
      {"@weekly", "0 0 * * 7"},
      {"@DAILY", " 00\t0 * * *\r\n"},
      {"@yearly", "0 0 1 Jan *"},
      {"0 0 * * fri-sun", "0 0 * * 0,5,6"},
      {"10/20 * * * *", "10,30,50 * * * *"},
      {"*/60 * * * *", "@hourly"}};
  for (const auto& [one, other] : pairs) {
    CHECK(slots_after(one, "UTC", "2030-01-01T00:00:00Z", 9) ==
          slots_after(other, "UTC", "2030-01-01T00:00:00Z", 9));
  }
}

TEST_CASE("a schedule that always falls in the jump has no slot") {
  CHECK_FALSE(Cron("* 2 8-14 3 */7", "America/New_York").next(parse_time("2030-01-01T00:00:00Z")));
}

TEST_CASE("a zone can be an offset") {
  CHECK(slots_after("@daily", "+05:30", "2030-01-01T00:00:00Z", 1) == "2030-01-02T00:00:00+05:30");
  CHECK(slots_after("@daily", "-00:30", "2030-01-01T00:00:00Z", 1) == "2030-01-01T00:00:00-00:30");
}

TEST_CASE("TZ is followed exactly, or refused") {
  const std::vector<std::pair<std::string, std::string>> zones{
      {"", ""},
      {":/etc/localtime", ""},
      {"Asia/Tokyo", "Asia/Tokyo"},
      {":Asia/Tokyo", "Asia/Tokyo"},
      {":/usr/share/zoneinfo/Asia/Tokyo", "Asia/Tokyo"},
      {"JST-9", "+09:00"},
      {"UTC+3", "-03:00"},
      {"NST3:30", "-03:30"},
      {"<+0545>-5:45", "+05:45"},
      {"WET0", "UTC"}};
  for (const auto& [tz, zone] : zones) CHECK(time_zone_of_tz(tz) == zone);
  for (const char* tz : {"CET-1CEST,M3.5.0,M10.5.0/3", "AAA5BBB", "Asia/Tokio", "JST", "J-9", "-9",
                         "<JST-9", "JST-9:", "JST--9", "JST-25", "JST-9:00:30", "+09:00",
                         "/usr/share/zoneinfo/Asia", "/no/zoneinfo/UTC"}) {
    CHECK_THROWS_WITH_AS(time_zone_of_tz(tz), doctest::Contains("Set `timezone:`"), Error);
  }
}

TEST_CASE("a bad expression or zone is refused with its cause") {
  const std::vector<std::pair<std::string, std::string>> cases{{"", "0 field(s)"},
                                                               {"* * * * * *", "6 field(s)"},
                                                               {"60 * * * *", "minute is '60'"},
                                                               {"* * 0 * *", "day of month is '0'"},
                                                               {"* * * june *", "jan to dec"},
                                                               {"1,,2 * * * *", "minute is ''"},
                                                               {"*/0 * * * *", "step"},
                                                               {"*/90 * * * *", "step"},
                                                               {"0 22-2 * * *", "22-23,0-2"},
                                                               {"99999999999 * * * *", "0 to 59"},
                                                               {"0 0 30 2 *", "never"},
                                                               {"0 0 31 4,6 */2", "never"},
                                                               {"@reboot", "@daily"},
                                                               {std::string(2000, '1'), "at most"}};
  for (const auto& [expression, cause] : cases) {
    CHECK(cron_problem(expression).c_str() == doctest::Contains(cause.c_str()));
  }
  CHECK(cron_problem("0 0 30 2 mon").empty());
  for (const char* zone : {"Mars/Base", "/etc/localtime", "../zoneinfo/UTC", "file:UTC", "Europe",
                           "JST-9", "9", "+9", "+24:00", "+09:60"}) {
    CHECK(cron_problem("@daily", zone).contains("not a time zone"));
  }
}

}  // namespace
}  // namespace flow
