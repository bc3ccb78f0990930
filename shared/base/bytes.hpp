#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace flow {

std::string random_bytes(std::size_t count);

/// Lower-case letters and digits, less those that are easily confused; five bits a character.
std::string random_id(std::size_t length);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

/// For one part of a URL's path or query.
std::string url_escape(std::string_view text);
/// A `%` that begins no escape stays as it is.
std::string url_unescape(std::string_view text);

/// A 32-byte BLAKE2b hash.
std::string digest(std::string_view bytes);

// Authenticated encryption, by libsodium's secretbox. A box starts with its random nonce.

inline constexpr std::size_t kBoxKeyBytes = 32;

std::string seal_box(std::string_view key, std::string_view clear);

/// Nothing where the box is damaged, or the key is not its own.
std::optional<std::string> open_box(std::string_view key, std::string_view box);

}  // namespace flow
