#include "shared/base/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace flow {
namespace {

constexpr std::size_t kLongestSuggestedWord = 200;

/// Case, and a dash for an underscore, are not worth counting as slips.
std::string fold_spelling(std::string_view word) {
  std::string folded(word);
  for (char& letter : folded) {
    letter =
        letter == '-' ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return folded;
}

/// Insertions, deletions, replacements and swaps of neighbours each count as one.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> older(to.size() + 1);
  std::vector<std::size_t> last(to.size() + 1);
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] =
          std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
    older.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

std::optional<std::string> closest_match(std::string_view word,
                                         const std::vector<std::string>& known) {
  if (word.empty() || word.size() > kLongestSuggestedWord) return std::nullopt;
  const std::string typed = fold_spelling(word);
  const std::size_t allowed = std::clamp<std::size_t>((typed.size() + 1) / 3, 1, 3);
  std::optional<std::string> nearest;
  std::optional<std::string> completed;
  std::size_t least = allowed + 1;
  for (const std::string& candidate : known) {
    const std::string folded = fold_spelling(candidate);
    if (!completed && typed.size() >= 3 && folded.starts_with(typed)) completed = candidate;
    if (folded.size() > typed.size() + allowed || typed.size() > folded.size() + allowed) continue;
    if (const std::size_t distance = edit_distance(typed, folded); distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest ? nearest : completed;
}

}  // namespace flow
