#include "shared/base/json_text.hpp"

#include "shared/base/json.hpp"
#include "shared/base/json_stream.hpp"

namespace flow {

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
  JsonWriter out;
  out.text("[");
  for (const JsonText& element : elements) {
    out.item(&element == elements.data());
    out.text(element.text_);
  }
  out.text("]");
  return stored(out.take());
}

JsonText JsonText::object(const Members& members) {
  JsonWriter out;
  out.text("{");
  for (bool is_first = true; const auto& [key, value] : members) {
    out.item(std::exchange(is_first, false), key);
    out.text(value.text_);
  }
  out.text("}");
  return stored(out.take());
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
  return JsonReader(text_).string();
}

JsonText JsonText::part(std::string_view text) const {
  JsonText value = *this;
  value.text_ = text;
  return value;
}

void JsonText::each(const std::function<bool(const JsonText&, const JsonText&)>& visit) const {
  if (!is_structured()) return;
  JsonReader(text_).each([&](std::string_view name, std::string_view value) {
    return visit(name.empty() ? JsonText() : part(name), part(value));
  });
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
