#include "cli/render/sparkline.hpp"

#include <algorithm>
#include <array>

namespace flow {

std::string sparkline(std::span<const std::optional<std::int64_t>> values) {
  constexpr std::array kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::int64_t largest = 1;
  for (const auto& value : values) largest = std::max(largest, value.value_or(0));
  std::string line;
  for (const auto& value : values) {
    const std::int64_t height =
        (value.value_or(0) * (std::ssize(kBars) - 1) + largest / 2) / largest;
    line += value ? kBars.at(static_cast<std::size_t>(height)) : "·";
  }
  return line;
}

}  // namespace flow
