#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <vector>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/cron.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestCron = 1000;
constexpr std::array<std::string_view, 12> kCronMonths{"jan", "feb", "mar", "apr", "may", "jun",
                                                       "jul", "aug", "sep", "oct", "nov", "dec"};
constexpr std::array<std::string_view, 7> kCronWeekdays{"sun", "mon", "tue", "wed",
                                                        "thu", "fri", "sat"};

struct CronShorthand {
  std::string_view name;
  std::string_view fields;
};

constexpr std::array<CronShorthand, 7> kCronShorthands{{{"@hourly", "0 * * * *"},
                                                        {"@daily", "0 0 * * *"},
                                                        {"@midnight", "0 0 * * *"},
                                                        {"@weekly", "0 0 * * 0"},
                                                        {"@monthly", "0 0 1 * *"},
                                                        {"@yearly", "0 0 1 1 *"},
                                                        {"@annually", "0 0 1 1 *"}}};

Error bad_cron(std::string_view expression, std::string_view reason) {
  return invalid(fmt::format("'{}' is not a cron expression: {}", expression, reason));
}

/// Reads one field of `expression`.
struct CronFieldReader {
  std::string_view expression;
  std::string_view title;
  int first;
  int last;
  std::span<const std::string_view> names;

  [[nodiscard]] std::uint64_t read(const std::string& field) const {
    std::uint64_t bits = 0;
    for (const auto item : absl::StrSplit(field, ',')) {
      bits |= read_item({item.data(), item.size()});
    }
    return bits;
  }

  [[nodiscard]] std::uint64_t read_item(std::string_view item) const {
    const std::size_t slash = item.find('/');
    const bool stepped = slash != std::string_view::npos;
    const auto [low, high] = read_range(item.substr(0, slash), stepped);
    const int step = stepped ? read_step(item.substr(slash + 1)) : 1;
    std::uint64_t bits = 0;
    for (int value = low; value <= high; value += step) bits |= std::uint64_t{1} << value;
    return bits;
  }

  [[nodiscard]] std::pair<int, int> read_range(std::string_view range, bool stepped) const {
    if (range == "*") return {first, last};
    const std::size_t dash = range.find('-');
    const int low = read_value(range.substr(0, dash));
    if (dash == std::string_view::npos) return {low, stepped ? last : low};
    const std::string_view end = range.substr(dash + 1);
    const int high = read_value(end);
    if (end == "sun" && low > 0) return {low, last};
    if (low <= high) return {low, high};
    throw bad_cron(expression,
                   fmt::format("the {} range '{}' runs backwards. Write two, as in {}-{},{}-{}",
                               title, range, low, last, first, high));
  }

  [[nodiscard]] int read_value(std::string_view text) const {
    if (const auto name = std::ranges::find(names, text); name != names.end()) {
      return first + static_cast<int>(name - names.begin());
    }
    const std::optional<int> number = parse_all_as<int>(text);
    if (number && *number >= first && *number <= last) return *number;
    const std::string or_name =
        names.empty() ? "" : fmt::format(", or {} to {}", names.front(), names.back());
    throw bad_cron(expression, fmt::format("the {} is '{}', but must be {} to {}{}", title, text,
                                           first, last, or_name));
  }

  /// Cron takes `*/90` for minutes and runs it hourly, which nobody means.
  [[nodiscard]] int read_step(std::string_view text) const {
    const std::optional<int> step = parse_all_as<int>(text);
    const int span = last - first + 1;
    if (step && *step >= 1 && *step <= span) return *step;
    throw bad_cron(expression, fmt::format("the step of the {} is '{}', but must be 1 to {}", title,
                                           text, span));
  }
};

std::vector<std::string> split_cron(std::string_view expression) {
  const std::string lower = absl::AsciiStrToLower(std::string(expression));
  std::vector<std::string> fields =
      absl::StrSplit(lower, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (fields.size() == 1 && fields[0].starts_with('@')) {
    const auto* found = std::ranges::find(kCronShorthands, fields[0], &CronShorthand::name);
    if (found != kCronShorthands.end()) return absl::StrSplit(std::string(found->fields), ' ');
    throw bad_cron(expression, "the shorthands are @hourly, @daily, @weekly, @monthly and @yearly");
  }
  if (fields.size() == 5) return fields;
  throw bad_cron(expression, fmt::format("it has {} field(s), and needs 5: minute, hour, day of "
                                         "month, month and day of week, as in '30 2 * * mon-fri'",
                                         fields.size()));
}

bool cron_has_a_date(const CronFields& fields) {
  constexpr std::array<int, 13> kMonthLengths{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const int first_day = std::countr_zero(fields.days);
  for (std::size_t month = 1; month < kMonthLengths.size(); ++month) {
    if ((fields.months >> month & 1) != 0 && first_day <= kMonthLengths[month]) return true;
  }
  return fields.either_day;
}

}  // namespace

CronFields parse_cron(std::string_view expression) {
  if (expression.size() > kLongestCron) {
    throw invalid(fmt::format("A cron expression has at most {} characters", kLongestCron));
  }
  const std::vector<std::string> text = split_cron(expression);
  CronFields fields{
      .minutes = CronFieldReader{expression, "minute", 0, 59}.read(text[0]),
      .hours = CronFieldReader{expression, "hour", 0, 23}.read(text[1]),
      .days = CronFieldReader{expression, "day of month", 1, 31}.read(text[2]),
      .months = CronFieldReader{expression, "month", 1, 12, kCronMonths}.read(text[3]),
      .weekdays = CronFieldReader{expression, "day of week", 0, 7, kCronWeekdays}.read(text[4]),
      .either_day = !text[2].starts_with('*') && !text[4].starts_with('*'),
      .fixed_time = !text[0].starts_with('*') && !text[1].starts_with('*')};
  fields.weekdays |= fields.weekdays >> 7;  // 7 is Sunday too.
  if (!cron_has_a_date(fields)) {
    throw bad_cron(expression, "none of its months has such a day, so it would never run");
  }
  return fields;
}

}  // namespace flow
