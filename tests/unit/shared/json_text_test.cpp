#include "shared/base/json_text.hpp"

#include <doctest/doctest.h>

#include "shared/base/json.hpp"
#include "tests/support/property.hpp"

namespace flow {
namespace {

/// Its strings are made of the very bytes that JSON's punctuation is.
Json awkward_json(int depth) {
  const auto text = [] {
    return *rc::gen::container<std::string>(rc::gen::elementOf(std::string("\"\\,:[]{}n \n")));
  };
  const int kind = *rc::gen::inRange(0, depth > 0 ? 8 : 4);
  if (kind < 4)
    return Json::array({nullptr, -1.5, true, text()}).at(static_cast<std::size_t>(kind));
  Json value = kind % 2 == 0 ? Json::array() : Json::object();
  for (int left = *rc::gen::inRange(0, 4); left > 0; --left) {
    (value.is_array() ? value.emplace_back() : value[text()]) = awkward_json(depth - 1);
  }
  return value;
}

void compare_with_parsed(const JsonText& text, const Json& value) {
  RC_ASSERT(text.text() == dump_json(value));
  RC_ASSERT(text.as_text() == json_as_text(value));
  RC_ASSERT(text.type_name() == value.type_name());
  if (!value.is_structured()) return;
  RC_ASSERT(text.size() == value.size());
  RC_ASSERT(!text.element(value.size()) && !text.member("absent"));
  const JsonText rebuilt =
      value.is_array() ? JsonText::list(text.elements()) : JsonText::object(text.members());
  RC_ASSERT(rebuilt.text() == text.text());
  std::size_t index = 0;
  for (const auto& [key, inner] : value.items()) {
    compare_with_parsed((value.is_array() ? text.element(index++) : text.member(key)).value(),
                        inner);
  }
}

TEST_CASE("JSON text has the same parts as the parsed value") {
  check_property([] {
    const Json value = awkward_json(3);
    compare_with_parsed(value, value);
  });
}

}  // namespace
}  // namespace flow
