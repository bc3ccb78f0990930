#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace flow {

/// A file's bytes, in UTF-8 or UTF-16, as UTF-8 with no byte order mark and with LF line ends.
/// What was not valid stays invalid, for find_invalid_utf8 to locate.
std::string decode_text(std::string_view bytes);

struct Utf8Character {
  char32_t code;
  std::string_view bytes;
};

/// Of text that is not empty. Nothing where it is cut short, overlong or out of range.
std::optional<Utf8Character> first_character(std::string_view text);

/// The offset of the first byte that is not part of a valid character, or npos.
std::size_t find_invalid_utf8(std::string_view text);

/// Comes with text copied from a web page, and looks like the space that it is not.
inline constexpr std::string_view kNoBreakSpace = "\u00A0";

constexpr bool is_control(char byte) {
  return static_cast<unsigned char>(byte) < 0x20 || byte == 0x7F;
}

/// Whether a shell takes it as part of a variable's name.
constexpr bool is_variable_letter(char byte) {
  return (byte >= 'A' && byte <= 'Z') || (byte >= 'a' && byte <= 'z') ||
         (byte >= '0' && byte <= '9') || byte == '_';
}

constexpr bool is_utf8_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// A user's text for a message: on one line, and cut short if it is long.
std::string excerpt(std::string_view text, std::size_t longest = 80);

}  // namespace flow
