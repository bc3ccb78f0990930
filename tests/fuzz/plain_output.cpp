#include <algorithm>

#include "cli/render/text.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const std::string plain = plain_output(bytes);
  expect(find_invalid_utf8(plain) == std::string::npos, "a report is UTF-8");
  const auto is_forbidden = [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; };
  expect(std::ranges::none_of(plain, is_forbidden), "no control character is left");
  expect(!plain.contains("\uFFFE") && !plain.contains("\uFFFF"), "XML allows each character");
  expect(std::ranges::count(plain, '\n') == std::ranges::count(bytes, '\n'), "each line is kept");
  expect(plain_output(plain) == plain, "plain text is unchanged");
}
