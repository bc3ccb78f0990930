#include "daemon/search/line_pattern.hpp"

#include "shared/base/split.hpp"
#include "tests/fuzz/target.hpp"

// Two lines: a pattern, and a line of a log.
void flow::fuzz_one(std::string_view bytes) {
  const std::string pattern(take_until(bytes, '\n'));
  const std::string_view line = take_until(bytes, '\n');
  const auto matches = [&](const std::string& written) {
    return unless_refused([&] { return LinePattern(written, {}).find(line).has_value(); });
  };
  const auto quick = matches(pattern);
  if (!quick) return;
  // A pattern that sets a flag is left to RE2 alone.
  const auto thorough = matches("(?m)" + pattern);
  expect(!thorough || *quick == *thorough, "looking for plain text first loses no line");
}
