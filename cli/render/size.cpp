#include "cli/render/size.hpp"

#include <fmt/format.h>

#include <array>

namespace flow {

std::string format_size(std::int64_t size) {
  auto bytes = static_cast<double>(size);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  constexpr double kStep = 1024;
  std::size_t unit = 0;
  bytes /= kStep;
  for (; bytes >= kStep && unit + 1 < kUnits.size(); ++unit) bytes /= kStep;
  return fmt::format("{:.1f} {}", bytes, kUnits.at(unit));
}

}  // namespace flow
