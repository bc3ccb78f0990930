#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

// Authenticated encryption, by libsodium's secretbox. A box starts with its random nonce.
namespace flow {

inline constexpr std::size_t kBoxKeyBytes = 32;

std::string seal_box(std::string_view key, std::string_view clear);

/// Nothing where the box is damaged, or the key is not its own.
std::optional<std::string> open_box(std::string_view key, std::string_view box);

}  // namespace flow
