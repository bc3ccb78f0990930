#include "cli/render/text.hpp"

#include <absl/strings/ascii.h>

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <chrono>
#include <clocale>
#include <cwchar>

#include "shared/base/split.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

/// Has this thread's C library read UTF-8 while it lives.
class UnicodeLocale {
 public:
  UnicodeLocale() {
    // Loaded at the first need: setting the process's locale would cost every call.
    static const locale_t kUnicode = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    before_ = ::uselocale(kUnicode);
  }
  ~UnicodeLocale() { ::uselocale(before_); }
  UnicodeLocale(const UnicodeLocale&) = delete;
  UnicodeLocale& operator=(const UnicodeLocale&) = delete;

 private:
  locale_t before_;
};

/// Takes the first character off text that is not empty.
Utf8Character take_glyph(std::string_view& text) {
  const auto character = first_character(text);
  text.remove_prefix(character ? character->bytes.size() : 1);
  return character.value_or(Utf8Character{0xFFFD, "\uFFFD"});
}

bool is_plain_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

bool is_unprintable(char32_t code) {
  const bool reorders = (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || reorders || code == 0xFFFE ||
         code == 0xFFFF;
}

std::size_t glyph_columns(char32_t code) {
  // A timeline has a great many of these lines and dots.
  if (code < 0x80 || code == U'·' || (code >= U'─' && code <= U'╿')) return 1;
  const UnicodeLocale unicode;
  const int columns = ::wcwidth(static_cast<wchar_t>(code));
  return columns < 0 ? 1 : static_cast<std::size_t>(columns);
}

/// Takes an escape sequence off the front of a line. ECMA-48 gives their forms.
void drop_escape_sequence(std::string_view& line) {
  const char kind = line.size() > 1 ? line[1] : '\0';
  std::size_t last = 1;
  if (std::string_view("]PX^_").contains(kind)) {
    last = std::min(line.find_first_of("\a\033", 2), line.size());
    if (line.substr(last).starts_with("\033\\")) ++last;
  } else {
    const char lowest_final = kind == '[' ? '@' : '0';
    last = kind == '[' ? 2 : 1;
    while (last < line.size() && line[last] >= ' ' && line[last] < lowest_final) ++last;
    if (last < line.size() && !absl::ascii_isgraph(line[last])) --last;  // It was broken off.
  }
  line.remove_prefix(std::min(last + 1, line.size()));
}

std::string plain_line(std::string_view line) {
  std::string shown;
  for (bool is_at_start = false; !line.empty();) {
    if (line.front() == '\033') {
      drop_escape_sequence(line);
      continue;
    }
    const bool returns = line.front() == '\r';
    if (is_at_start && !returns) shown.clear();
    is_at_start = returns;
    shown += line.front();
    line.remove_prefix(1);
  }
  return printable_lines(shown);
}

std::string two_units(std::int64_t count, std::int64_t ratio, char large, char small) {
  const std::int64_t rest = count % ratio;
  return std::to_string(count / ratio) + large + (ratio == 60 && rest < 10 ? "0" : "") +
         std::to_string(rest) + small;
}

}  // namespace

std::string printable_lines(std::string_view text) {
  std::string clean;
  while (!text.empty()) {
    const Utf8Character glyph = take_glyph(text);
    if (glyph.code == '\n' || glyph.code == '\t' || !is_unprintable(glyph.code)) {
      clean += glyph.bytes;
    }
  }
  return clean;
}

std::string printable(std::string_view text) {
  if (is_plain_ascii(text)) return std::string(text);
  std::string clean = printable_lines(text);
  std::ranges::replace_if(clean, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return clean;
}

std::string plain_output(std::string_view output) {
  std::string plain;
  for (std::string_view rest = output; !rest.empty();) {
    plain += plain_line(take_until(rest, '\n'));
    if (!rest.empty() || output.ends_with('\n')) plain += '\n';
  }
  return plain;
}

std::string_view last_lines(std::string_view text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  text.remove_prefix(text.size() - most_bytes - 1);
  take_until(text, '\n');
  return text;
}

std::size_t whole_characters(std::string_view text) {
  constexpr auto kCutShort = static_cast<std::size_t>(-2);
  const UnicodeLocale unicode;
  for (std::size_t back = 1; back <= std::min<std::size_t>(text.size(), 3); ++back) {
    std::mbstate_t state{};
    const std::size_t start = text.size() - back;
    if (std::mbrlen(&text[start], back, &state) == kCutShort) return start;
  }
  return text.size();
}

std::size_t display_width(std::string_view text) {
  if (is_plain_ascii(text)) return text.size();
  std::size_t width = 0;
  while (!text.empty()) width += glyph_columns(take_glyph(text).code);
  return width;
}

std::string clip(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  if (width == 0) return "";
  std::string kept;
  for (std::size_t used = 0;;) {
    const Utf8Character glyph = take_glyph(text);
    used += glyph_columns(glyph.code);
    if (used >= width) return kept + "…";
    kept += glyph.bytes;
  }
}

std::vector<std::string> wrap(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  while (!text.empty()) {
    const std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(word.size() + 1, text.size()));
    if (lines.back().empty()) {
      lines.back() = word;
    } else if (display_width(lines.back()) + 1 + display_width(word) > width) {
      lines.emplace_back(word);
    } else {
      lines.back().append(" ").append(word);
    }
  }
  return lines;
}

std::string format_elapsed(Duration elapsed) {
  const std::int64_t millis = std::max<std::int64_t>(elapsed.count(), 0);
  const std::int64_t seconds = millis / 1000;
  if (seconds < 1) return std::to_string(millis) + "ms";
  if (seconds < 10) return std::to_string(seconds) + '.' + std::to_string(millis / 100 % 10) + 's';
  if (seconds < 60) return std::to_string(seconds) + 's';
  if (seconds < 3600) return two_units(seconds, 60, 'm', 's');
  if (seconds < 86400) return two_units(seconds / 60, 60, 'h', 'm');
  return two_units(seconds / 3600, 24, 'd', 'h');
}

std::string format_relative(WallTime time, WallTime now) {
  const bool ahead = time > now;
  const Duration span = std::chrono::abs(time - now);
  const auto count = [&](Duration unit) { return (ahead ? span + unit / 2 : span) / unit; };
  const auto seconds = count(std::chrono::seconds(1));
  const auto minutes = count(std::chrono::minutes(1));
  const auto hours = count(std::chrono::hours(1));
  if (seconds == 0) return ahead ? "in under 1s" : "just now";
  const std::string text = seconds < 120   ? std::to_string(seconds) + 's'
                           : minutes < 120 ? std::to_string(minutes) + 'm'
                           : hours < 48    ? std::to_string(hours) + 'h'
                                           : std::to_string(count(std::chrono::days(1))) + 'd';
  return ahead ? "in " + text : text + " ago";
}

std::string relative_time(std::optional<WallTime> time) {
  return time ? format_relative(*time, wall_now()) : "-";
}

std::string format_size(std::int64_t size) {
  auto bytes = static_cast<double>(size);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  constexpr double kStep = 1024;
  std::size_t unit = 0;
  bytes /= kStep;
  for (; bytes >= kStep && unit + 1 < kUnits.size(); ++unit) bytes /= kStep;
  return fmt::format("{:.1f} {}", bytes, kUnits.at(unit));
}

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
