#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"

namespace flow {

/// Any number of durations, in a size that depends only on how far apart they lie. Those within
/// about 4% of each other share a bin, and stand as its mean.
class TimeSpread {
 public:
  void add(Duration time);
  void add(const TimeSpread& other);

  /// The shortest time that `percent` of all do not exceed.
  [[nodiscard]] std::optional<Duration> percentile(int percent) const;

  [[nodiscard]] std::string encode() const;
  static TimeSpread decode(std::string_view text);

 private:
  struct Bin {
    std::int64_t count = 0;
    std::int64_t total_ms = 0;
  };

  void add(Bin more);

  std::map<int, Bin> bins_;
  std::int64_t count_ = 0;
};

}  // namespace flow
