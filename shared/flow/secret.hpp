#pragma once

#include <cstddef>
#include <string_view>

namespace flow {

/// Well inside what Linux allows one variable.
inline constexpr std::size_t kMaxSecretBytes = std::size_t{64} << 10;

/// A secret reaches its steps as a variable that a shell can read.
bool is_secret_name(std::string_view name);

/// Throws an Error where the two cannot be stored.
void check_secret(std::string_view name, std::string_view value);

}  // namespace flow
