#include "shared/flow/syntax/encoding.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <locale>

namespace flow {
namespace {

/// Where the bytes stop being valid, the text ends in a byte that is not UTF-8. iconv would need
/// modules that a bare system lacks.
std::string converted_to_utf8(std::string_view bytes, bool little_endian) {
  static const auto& utf16 =
      std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto high = static_cast<unsigned char>(bytes[little_endian ? at + 1 : at]);
    const auto low = static_cast<unsigned char>(bytes[little_endian ? at : at + 1]);
    units += static_cast<char16_t>(high << 8 | low);
  }
  std::u8string text(units.size() * 3, u8'\0');
  const char16_t* const end = units.data() + units.size();
  const char16_t* read = units.data();
  char8_t* written = text.data();
  std::mbstate_t state{};
  utf16.out(state, read, end, read, written, text.data() + text.size(), written);
  return std::string(text.data(), written) + (read != end || bytes.size() % 2 != 0 ? "\xFF" : "");
}

/// Without a byte order mark, UTF-16 shows by the zero in its first character, which is ASCII.
std::string to_utf8(std::string bytes) {
  if (bytes.size() < 2) return bytes;
  const bool little = bytes.starts_with("\xFF\xFE") || bytes[1] == '\0';
  if (!little && !bytes.starts_with("\xFE\xFF") && bytes[0] != '\0') return bytes;
  return converted_to_utf8(bytes, little);
}

}  // namespace

std::optional<Utf8Character> first_character(std::string_view text) {
  static const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  const auto* const start = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* end = start;
  std::mbstate_t state{};
  char32_t code = 0;
  char32_t* written = nullptr;
  utf8.in(state, start, start + text.size(), end, &code, &code + 1, written);
  if (end == start) return std::nullopt;
  return Utf8Character{code, text.substr(0, static_cast<std::size_t>(end - start))};
}

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  const std::string decoded = to_utf8(std::string(bytes));
  std::string_view text = decoded;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  return absl::StrReplaceAll({text.data(), text.size()}, {{"\r\n", "\n"}, {"\r", "\n"}});
}

std::size_t find_invalid_utf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if (static_cast<unsigned char>(text[at]) < 0x80) {
      ++at;
    } else if (const auto character = first_character(text.substr(at))) {
      at += character->bytes.size();
    } else {
      return at;
    }
  }
  return std::string_view::npos;
}

std::string excerpt(std::string_view text, std::size_t longest) {
  std::size_t length = std::min(text.size(), longest);
  while (length > 0 && length < text.size() && is_utf8_continuation(text[length])) --length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, is_control, ' ');
  return length < text.size() ? shown + "..." : shown;
}

}  // namespace flow
