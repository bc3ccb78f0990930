#include "shared/base/json_text.hpp"

#include <algorithm>

#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Where the value that starts at `at` ends. The text has no white space between its tokens.
std::size_t end_of_json_value(std::string_view text, std::size_t at) {
  for (int depth = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (byte == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) {
        if (text[at] == '\\') ++at;
      }
    } else if (byte == '[' || byte == '{') {
      ++depth;
    } else if (byte == ']' || byte == '}') {
      if (depth-- == 0) break;
    } else if (depth == 0 && (byte == ',' || byte == ':')) {
      break;
    }
  }
  return std::min(at, text.size());
}

}  // namespace

JsonText JsonText::dumped(const Json& value) { return stored(dump_json(value)); }

JsonText JsonText::stored(std::string text) {
  return stored(std::make_shared<const std::string>(std::move(text)));
}

JsonText JsonText::stored(std::shared_ptr<const std::string> text) {
  JsonText value;
  if (text->empty()) return value;
  value.text_ = *text;
  value.whole_ = std::move(text);
  return value;
}

JsonText JsonText::list(const std::vector<JsonText>& elements) {
  std::string text = "[";
  for (const JsonText& element : elements) {
    text.append(text.size() > 1 ? "," : "").append(element.text_);
  }
  return stored(std::move(text) + ']');
}

JsonText JsonText::object(const Members& members) {
  std::string text = "{";
  for (const auto& [key, value] : members) {
    text.append(text.size() > 1 ? "," : "").append(dump_json(key)).append(":").append(value.text_);
  }
  return stored(std::move(text) + '}');
}

std::shared_ptr<const std::string> JsonText::shared_text() const {
  const bool is_whole = whole_ && whole_->size() == text_.size();
  return is_whole ? whole_ : std::make_shared<const std::string>(text_);
}

std::string JsonText::type_name() const {
  if (is_structured()) return is_array() ? "array" : "object";
  return parse().type_name();
}

Json JsonText::parse() const { return Json::parse(text_); }

std::string JsonText::as_text() const {
  if (!is_string()) return std::string(is_null() ? "" : text_);
  if (text_.contains('\\')) return parse().get<std::string>();
  return std::string(text_.substr(1, text_.size() - 2));
}

JsonText JsonText::value_at(std::size_t start) const {
  JsonText part = *this;
  start = std::min(start, text_.size());
  part.text_ = text_.substr(start, end_of_json_value(text_, start) - start);
  return part;
}

void JsonText::each(const std::function<bool(const JsonText&, const JsonText&)>& visit) const {
  if (!is_structured()) return;
  for (std::size_t at = 1; at + 1 < text_.size();) {
    const JsonText key = is_object() ? value_at(at) : JsonText();
    if (is_object()) at += key.text_.size() + 1;
    const JsonText value = value_at(at);
    at += value.text_.size() + 1;
    if (!visit(key, value)) return;
  }
}

std::size_t JsonText::size() const {
  std::size_t count = 0;
  each([&](const JsonText& /*key*/, const JsonText& /*value*/) { return ++count > 0; });
  return count;
}

std::optional<JsonText> JsonText::member(const std::string& key) const {
  const std::string wanted = dump_json(key);
  std::optional<JsonText> found;
  each([&](const JsonText& name, const JsonText& value) {
    if (name.text_ == wanted) found = value;
    return !found;
  });
  return found;
}

std::optional<JsonText> JsonText::element(std::size_t index) const {
  std::optional<JsonText> found;
  each([&](const JsonText& /*key*/, const JsonText& value) {
    if (index-- == 0) found = value;
    return !found;
  });
  return found;
}

std::vector<JsonText> JsonText::elements() const {
  std::vector<JsonText> found;
  each([&](const JsonText& /*key*/, const JsonText& value) {
    found.push_back(value);
    return true;
  });
  return found;
}

JsonText::Members JsonText::members() const {
  Members found;
  each([&](const JsonText& key, const JsonText& value) {
    found.emplace_hint(found.end(), key.as_text(), value);
    return true;
  });
  return found;
}

}  // namespace flow
