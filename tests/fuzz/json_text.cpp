#include "shared/base/json_text.hpp"

#include "shared/base/json.hpp"
#include "shared/base/json_stream.hpp"
#include "tests/fuzz/target.hpp"

namespace flow {
namespace {

void expect_same_parts(const JsonText& text, const Json& value) {
  expect(text.text() == dump_json(value), "a part has its value's text");
  expect(text.as_text() == json_as_text(value), "a part reads as its value does");
  if (!value.is_structured()) return;
  expect(text.size() == value.size(), "each part is found");
  std::size_t index = 0;
  for (const auto& [key, inner] : value.items()) {
    const auto part = value.is_array() ? text.element(index++) : text.member(key);
    expect(part.has_value(), "a part is found by its key");
    expect_same_parts(*part, inner);
  }
}

}  // namespace

// The two readers that build no tree must agree with the library's.
void fuzz_one(std::string_view bytes) {
  const auto skimmed = unless_refused([&] { return JsonReader(bytes).text(); });
  unless_refused([&] { return JsonReader(bytes).string(); });
  const auto value = unless_refused([&] { return parse_json(bytes, "data"); });
  if (!value) return;
  expect(!skimmed || Json::parse(*skimmed) == *value, "a reply is read to its end");
  const std::string dumped = dump_json(*value);
  expect(JsonReader(dumped).text() == dumped, "what flowd writes is read whole");
  expect_same_parts(*value, *value);
}

}  // namespace flow
