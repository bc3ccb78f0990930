#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto lenient = unless_refused([&] { return parse_data(bytes, "data"); });
  if (!lenient) return;
  expect(parse_data(lenient->dump(), "data") == *lenient, "data reads back");
  const auto strict = unless_refused([&] { return parse_json(bytes, "data"); });
  // The library stops at a NUL, where parse_data sees UTF-16.
  const bool comparable = strict && bytes.find('\0') == std::string_view::npos;
  expect(!comparable || *strict == *lenient, "plain JSON means the same to both parsers");
}
