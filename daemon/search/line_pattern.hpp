#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace flow {

/// A regular expression that matches within a line, in time linear in the text.
class LinePattern {
 public:
  struct Options {
    bool fixed = false;
    bool ignore_case = false;
  };

  struct Found {
    std::string_view line;  ///< Without its newline.
    std::string_view match;
  };

  /// Throws Error.
  LinePattern(const std::string& pattern, Options options);
  ~LinePattern();

  /// The first of these whole lines that matches.
  [[nodiscard]] std::optional<Found> find(std::string_view lines) const;

 private:
  std::unique_ptr<re2::RE2> expression_;
  /// Every match has one of these, which are far quicker to look for. Empty where none is known.
  std::vector<std::string> needed_;
};

}  // namespace flow
