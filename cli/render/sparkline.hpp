#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace flow {

/// A bar for each value, from zero to the largest, and a dot where there is none.
std::string sparkline(std::span<const std::optional<std::int64_t>> values);

}  // namespace flow
