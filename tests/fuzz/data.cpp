#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"
#include "tests/fuzz/target.hpp"

namespace {

std::size_t count_values(const flow::Json& value) {
  std::size_t count = 1;
  if (!value.is_structured()) return count;
  for (const flow::Json& inner : value) count += count_values(inner);
  return count;
}

}  // namespace

void flow::fuzz_one(std::string_view bytes) {
  const auto lenient = unless_refused([&] { return parse_data(bytes, "data"); });
  if (!lenient) return;
  expect(parse_data(lenient->dump(), "data") == *lenient, "data reads back");
  const auto strict = unless_refused([&] { return parse_json(bytes, "data"); });
  // The library stops at a NUL, where parse_data sees UTF-16.
  const bool comparable = strict && !bytes.contains('\0');
  expect(!comparable || *strict == *lenient, "plain JSON means the same to both parsers");
  if (!comparable) return;
  const auto fits = [&](std::size_t most) {
    return unless_refused([&] { return parse_json(bytes, "data", most); }).has_value();
  };
  const std::size_t values = count_values(*strict);
  expect(fits(values) && !fits(values - 1), "values are counted exactly");
}
