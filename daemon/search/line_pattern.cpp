#include "daemon/search/line_pattern.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <cstring>
#include <ranges>

#include "shared/base/error.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestPattern = 1000;
/// Each takes a pass over the log, so with more the expression alone is as quick.
constexpr std::size_t kMostNeededTexts = 6;

/// For each of a valid pattern's alternatives, the longest plain text that every match of it holds.
/// It may find less than there is: it passes over groups, and stops at whatever it does not fully
/// understand.
std::vector<std::string> texts_needed_by(std::string_view pattern) {
  if (pattern.contains("(?") || pattern.contains("\\Q")) return {};
  std::vector<std::string> longest(1);
  std::string stretch;
  const auto end_stretch = [&] {
    if (stretch.size() > longest.back().size()) longest.back() = stretch;
    stretch.clear();
  };
  std::size_t at = 0;
  for (std::size_t depth = 0; at < pattern.size(); ++at) {
    const char letter = pattern[at];
    if (letter == '*' || letter == '?' || letter == '{') {
      if (!stretch.empty()) stretch.pop_back();
      end_stretch();
      if (letter == '{')
        at = std::min(pattern.find_first_not_of("0123456789,", at + 1), pattern.size()) - 1;
    } else if (letter == '[') {
      end_stretch();
      const std::size_t end =
          pattern.find(']', at + (pattern.substr(at).starts_with("[^") ? 3 : 2));
      if (pattern.substr(at + 1, end - at).find_first_of("[\\") != std::string_view::npos) break;
      at = end;
    } else if (letter == '\\') {
      end_stretch();
      const char escaped = pattern[++at];
      if (!absl::ascii_ispunct(escaped) && !std::string_view("dDsSwWbB").contains(escaped)) break;
    } else if (letter == '|' && depth == 0) {
      end_stretch();
      longest.emplace_back();
    } else if (letter == '(' || letter == ')') {
      end_stretch();
      letter == '(' ? ++depth : --depth;
    } else if (depth > 0 || !absl::ascii_isascii(letter) ||
               std::string_view(".+^$}").contains(letter)) {
      end_stretch();
    } else {
      stretch += letter;
    }
  }
  end_stretch();
  const bool may_have_more = at < pattern.size() && pattern.substr(at).contains('|');
  return may_have_more ? std::vector<std::string>() : longest;
}

/// Where `needed` first stands in `text`, or the text's end.
const char* place_of_text(std::string_view text, std::string_view needed) {
  // A capital or a mark is rare in a log, and one byte is found several times quicker than a word.
  const std::size_t rare = needed.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789 .:-/_");
  if (rare == std::string_view::npos) {
    const void* place = ::memmem(text.data(), text.size(), needed.data(), needed.size());
    return place != nullptr ? static_cast<const char*>(place) : text.end();
  }
  for (std::size_t at = text.find(needed[rare], rare); at != std::string_view::npos;
       at = text.find(needed[rare], at + 1)) {
    if (text.substr(at - rare).starts_with(needed)) return &text[at - rare];
  }
  return text.end();
}

std::string_view line_around(std::string_view lines, const char* place) {
  const auto at = static_cast<std::size_t>(place - lines.data());
  const auto* before = static_cast<const char*>(::memrchr(lines.data(), '\n', at));
  const std::size_t start =
      before != nullptr ? static_cast<std::size_t>(before - lines.data()) + 1 : 0;
  return lines.substr(start, lines.find('\n', at) - start);
}

std::optional<std::string_view> first_match(const RE2& expression, std::string_view text) {
  re2::StringPiece match;
  if (!expression.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, &match, 1))
    return std::nullopt;
  return std::string_view(match.data(), match.size());
}

}  // namespace

LinePattern::LinePattern(const std::string& pattern, Options options) {
  if (pattern.empty() || pattern.size() > kLongestPattern || pattern.contains('\n')) {
    throw invalid(fmt::format("A pattern is one line of 1 to {} bytes", kLongestPattern));
  }
  RE2::Options settings(RE2::Quiet);
  settings.set_never_nl(true);
  settings.set_case_sensitive(!options.ignore_case);
  const std::string written = options.fixed ? RE2::QuoteMeta(pattern) : pattern;
  if (const RE2 alone(written, settings); !alone.ok()) {
    throw invalid(
        fmt::format("The pattern is not a regular expression ({}). Correct it, or give --fixed to "
                    "search for it as plain text",
                    alone.error()));
  }
  expression_ = std::make_unique<RE2>("(?m)" + written, settings);
  if (options.ignore_case) return;
  needed_ = options.fixed ? std::vector{pattern} : texts_needed_by(pattern);
  const bool has_short =
      std::ranges::any_of(needed_, [](const auto& text) { return text.size() < 3; });
  if (has_short || needed_.size() > kMostNeededTexts) needed_.clear();
}

LinePattern::~LinePattern() = default;

std::optional<LinePattern::Found> LinePattern::find(std::string_view lines) const {
  // Or an empty line would be seen after the last.
  if (lines.ends_with('\n')) lines.remove_suffix(1);
  if (needed_.empty()) {
    return first_match(*expression_, lines).transform([&](std::string_view match) {
      return Found{line_around(lines, match.begin()), match};
    });
  }
  std::vector<const char*> places;
  places.reserve(needed_.size());
  for (const std::string& text : needed_) places.push_back(place_of_text(lines, text));
  while (std::ranges::min(places) != lines.end()) {
    const std::string_view line = line_around(lines, std::ranges::min(places));
    if (const auto match = first_match(*expression_, line)) return Found{line, *match};
    lines = {line.end(), lines.end()};
    for (auto [place, text] : std::views::zip(places, needed_)) {
      if (place < lines.begin()) place = place_of_text(lines, text);
    }
  }
  return std::nullopt;
}

}  // namespace flow
