#pragma once

#include <string>

#include "shared/base/time.hpp"

namespace flow {

/// The seam between the engine and time.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual WallTime wall() const = 0;
  /// Counts through sleep, and is never set.
  [[nodiscard]] virtual Duration uptime() const = 0;
  [[nodiscard]] virtual std::string boot_id() const = 0;
};

class SystemClock final : public Clock {
 public:
  [[nodiscard]] WallTime wall() const override { return wall_now(); }
  [[nodiscard]] Duration uptime() const override;
  [[nodiscard]] std::string boot_id() const override;
};

}  // namespace flow
