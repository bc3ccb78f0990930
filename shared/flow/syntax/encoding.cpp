#include "shared/flow/syntax/encoding.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace flow {
namespace {

void append_utf8(std::string& text, char32_t code) {
  constexpr std::array<char32_t, 4> kLeadBits{0x00, 0xC0, 0xE0, 0xF0};
  constexpr std::array<char32_t, 3> kLastOfLength{0x7F, 0x7FF, 0xFFFF};
  auto following = static_cast<std::size_t>(std::ranges::lower_bound(kLastOfLength, code) -
                                            kLastOfLength.begin());
  text += static_cast<char>(kLeadBits.at(following) | (code >> (6 * following)));
  while (following-- > 0) text += static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3F));
}

std::string from_utf16(std::string_view bytes, bool little_endian) {
  const auto unit_at = [&](std::size_t at) -> char32_t {
    if (at + 1 >= bytes.size()) return 0;
    const char32_t first = static_cast<unsigned char>(bytes[at]);
    const char32_t second = static_cast<unsigned char>(bytes[at + 1]);
    return little_endian ? (second << 8) | first : (first << 8) | second;
  };
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit_at(at);
    if ((code & 0xFC00) == 0xD800 && (unit_at(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unit_at(at) & 0x3FF);
    }
    append_utf8(text, code);
  }
  return text;
}

/// Without a byte order mark, UTF-16 shows by the zero in its first character, which is ASCII.
std::string to_utf8(std::string_view bytes) {
  if (bytes.size() < 2) return std::string(bytes);
  if (bytes.starts_with("\xFF\xFE") || bytes[1] == '\0') return from_utf16(bytes, true);
  if (bytes.starts_with("\xFE\xFF") || bytes[0] == '\0') return from_utf16(bytes, false);
  return std::string(bytes);
}

void unify_line_ends(std::string& text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) return;
  for (std::size_t at = kept; at < text.size(); ++at) {
    if (text[at] == '\r' && text[at + 1] == '\n') continue;
    text[kept++] = text[at] == '\r' ? '\n' : text[at];
  }
  text.resize(kept);
}

}  // namespace

std::optional<Utf8Character> first_character(std::string_view text) {
  constexpr std::array<char32_t, 5> kFirstOfLength{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return Utf8Character{lead, text.substr(0, 1)};
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length < 2 || length > 4 || length > text.size()) return std::nullopt;
  char32_t code = lead & (0x7FU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!is_utf8_continuation(byte)) return std::nullopt;
    code = (code << 6) | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  if (code < kFirstOfLength.at(length) || code > 0x10FFFF || surrogate) return std::nullopt;
  return Utf8Character{code, text.substr(0, length)};
}

std::string decode_text(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  std::string text = to_utf8(bytes);
  std::size_t start = 0;
  while (std::string_view(text).substr(start).starts_with(kByteOrderMark))
    start += kByteOrderMark.size();
  text.erase(0, start);
  unify_line_ends(text);
  return text;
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
