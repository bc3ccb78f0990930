#pragma once

#include <chrono>
#include <optional>

#include "shared/base/time.hpp"

namespace flow {

/// Real time that is never set: it counts through sleep and reboots, and ignores a clock step.
/// Limits and step timers are stored in it. See EngineTime in engine/clock.hpp.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// One moment on both clocks.
struct Moment {
  WallTime wall;
  Instant instant;

  [[nodiscard]] WallTime wall_at(Instant other) const { return wall + (other - instant); }
};

/// Where nothing means never.
template <typename Time>
std::optional<Time> earlier_of(std::optional<Time> one, std::optional<Time> other) {
  return !other || (one && *one < *other) ? one : other;
}

}  // namespace flow
