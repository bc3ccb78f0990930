#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/json_fwd.hpp"

namespace flow {

/// A JSON value kept as the text that dump_json gives. Copies and parts share that text, so a large
/// input or output is passed on, and looked into, at a small part of the cost of parsing it.
class JsonText {
 public:
  using Members = std::map<std::string, JsonText>;

  /// Null.
  JsonText() = default;

  template <std::same_as<Json> Value>
  JsonText(const Value& value) : JsonText(dumped(value)) {}

  /// For text that came from `text()` or dump_json, which is not checked. Empty text is null.
  static JsonText stored(std::string text);
  static JsonText stored(std::shared_ptr<const std::string> text);

  static JsonText list(const std::vector<JsonText>& elements);
  static JsonText object(const Members& members);

  [[nodiscard]] std::string_view text() const { return text_; }

  /// The text, and no more: copied only where this is a part of a larger value.
  [[nodiscard]] std::shared_ptr<const std::string> shared_text() const;

  [[nodiscard]] bool is_null() const { return text_.starts_with('n'); }
  [[nodiscard]] bool is_string() const { return text_.starts_with('"'); }
  [[nodiscard]] bool is_array() const { return text_.starts_with('['); }
  [[nodiscard]] bool is_object() const { return text_.starts_with('{'); }
  [[nodiscard]] bool is_structured() const { return is_array() || is_object(); }

  /// "string", "array", ...
  [[nodiscard]] std::string type_name() const;

  [[nodiscard]] Json parse() const;

  /// As json_as_text: a string's own text, nothing for null, JSON for the rest.
  [[nodiscard]] std::string as_text() const;

  /// Calls `visit` for each member of an object, or each element of a list, whose key is null,
  /// until it gives false.
  void each(const std::function<bool(const JsonText& key, const JsonText& value)>& visit) const;

  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] std::optional<JsonText> member(const std::string& key) const;
  [[nodiscard]] std::optional<JsonText> element(std::size_t index) const;
  [[nodiscard]] std::vector<JsonText> elements() const;
  [[nodiscard]] Members members() const;

  bool operator==(const JsonText& other) const { return text_ == other.text_; }

 private:
  static JsonText dumped(const Json& value);
  [[nodiscard]] JsonText part(std::string_view text) const;

  std::shared_ptr<const std::string> whole_;
  std::string_view text_ = "null";
};

}  // namespace flow
