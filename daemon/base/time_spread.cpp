#include "daemon/base/time_spread.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "shared/base/split.hpp"

namespace flow {

void TimeSpread::add(Bin more) {
  constexpr double kBinsPerDoubling = 16;
  if (more.count <= 0 || more.total_ms < 0) return;
  const double mean = static_cast<double>(more.total_ms) / static_cast<double>(more.count);
  Bin& bin = bins_[static_cast<int>(kBinsPerDoubling * std::log2(1 + mean))];
  bin.count += more.count;
  bin.total_ms += more.total_ms;
  count_ += more.count;
}

// A clock that was set back can make a time negative.
void TimeSpread::add(Duration time) { add(Bin{1, std::max<std::int64_t>(time.count(), 0)}); }

void TimeSpread::add(const TimeSpread& other) {
  for (const auto& [place, bin] : other.bins_) add(bin);
}

std::optional<Duration> TimeSpread::percentile(int percent) const {
  std::int64_t passed = 0;
  for (const auto& [place, bin] : bins_) {
    passed += bin.count;
    if (passed * 100 >= count_ * percent) return Duration(bin.total_ms / bin.count);
  }
  return std::nullopt;
}

std::string TimeSpread::encode() const {
  std::string text;
  for (const auto& [place, bin] : bins_) text += fmt::format("{}:{} ", bin.count, bin.total_ms);
  return text;
}

TimeSpread TimeSpread::decode(std::string_view text) {
  TimeSpread spread;
  while (!text.empty()) {
    const auto count = parse_all_as<std::int64_t>(take_until(text, ':'));
    const auto total = parse_all_as<std::int64_t>(take_until(text, ' '));
    spread.add(Bin{count.value_or(0), total.value_or(0)});
  }
  return spread;
}

}  // namespace flow
