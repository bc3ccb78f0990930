#include "shared/flow/inputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/keys.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/loader.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

bool has_input_type(InputType type, const Json& value) {
  switch (type) {
    case InputType::kString:
      return value.is_string();
    case InputType::kInteger:
      return value.is_number_integer();
    case InputType::kNumber:
      return value.is_number();
    case InputType::kBoolean:
      return value.is_boolean();
    case InputType::kArray:
      return value.is_array();
    case InputType::kObject:
      break;
  }
  return value.is_object();
}

class InputProblems {
 public:
  /// `advice` is for a command line, so a form's field does without it.
  void add(const std::string& name, const std::string& message, const std::string& advice = "") {
    if (!fields_.emplace(name, message).second) return;
    lines_ += fmt::format("{}Input '{}' {}{}", lines_.empty() ? "" : "\n", excerpt(name), message,
                          advice);
    if (fields_.size() >= kMaxProblems) throw_any();
  }

  void throw_any() const {
    if (!fields_.empty())
      throw Error(ErrorKind::kInvalid, "invalid_input", lines_, {{"fields", fields_}});
  }

 private:
  Json fields_ = Json::object();
  std::string lines_;
};

const Input* declared_input(const DeclaredInputs& inputs, const std::string& name) {
  if (!inputs) return nullptr;
  const auto found = inputs->find(name);
  return found != inputs->end() ? &found->second : nullptr;
}

void settle_input(const std::string& name, const Input& input, JsonText& value,
                  InputProblems& problems) {
  if (value.is_null() && input.default_value) value = *input.default_value;
  if (value.is_null()) {
    if (input.required) {
      problems.add(name, "is required",
                   fmt::format(": give it as -i {}=VALUE, or in `input`", name));
    }
    return;
  }
  // A list or an object may be large, and its first byte is all that there is to check.
  const bool fits = (input.type == InputType::kArray && value.is_array()) ||
                    (input.type == InputType::kObject && value.is_object());
  if (fits && !input.allowed) return;
  Json parsed = value.parse();
  if (input.type == InputType::kInteger) narrow_whole_number(parsed);
  value = parsed;
  if (const std::string mismatch = input_mismatch(input, parsed); !mismatch.empty()) {
    problems.add(name, mismatch);
  }
}

void settle_inputs(const DeclaredInputs& inputs, std::string_view taker, JsonText::Members& given,
                   UnknownInputs unknown) {
  if (!inputs) return;
  InputProblems problems;
  for (const auto& [name, value] : given) {
    if (unknown == UnknownInputs::kKeep || inputs->contains(name)) continue;
    problems.add(name, fmt::format("is not declared by {}; {}", taker,
                                   suggest_among(name, *inputs, "inputs")));
  }
  for (const auto& [name, input] : *inputs) settle_input(name, input, given[name], problems);
  problems.throw_any();
}

Error unusable_input(const std::string& message) {
  return {ErrorKind::kInvalid, "invalid_input", message, {{"fields", Json::object()}}};
}

}  // namespace

void check_input_size(std::size_t bytes) {
  if (bytes <= kMaxInputBytes) return;
  throw unusable_input(fmt::format(
      "The input is larger than the limit of {} MiB: put the data in a file, and pass its path",
      kMaxInputBytes >> 20));
}

JsonText resolve_declared(const DeclaredInputs& inputs, std::string_view taker,
                          const JsonText& given, const Json& texts, UnknownInputs unknown) {
  if (!given.is_null() && !given.is_object()) {
    throw unusable_input(fmt::format(
        R"(The input is a JSON {}: give an object, as in {{"name": 1}})", given.type_name()));
  }
  if (!texts.is_null() && !texts.is_object())
    throw unusable_input("'input_text' must be an object");
  check_input_size(given.text().size());
  if (!inputs && texts.empty() && given.is_object()) return given;

  JsonText::Members members = given.members();
  for (const auto& [name, text] : texts.items()) {
    const Input* input = declared_input(inputs, name);
    members[name] =
        input_from_text(input != nullptr ? input->type : InputType::kString, json_as_text(text));
  }
  if (!texts.empty()) check_input_size(JsonText::object(members).text().size());
  settle_inputs(inputs, taker, members, unknown);
  const JsonText resolved = JsonText::object(members);
  return resolved == given ? given : resolved;  // The given text may be shared with other runs.
}

JsonText resolve_input(const Flow& flow, const JsonText& given, const Json& texts,
                       UnknownInputs unknown) {
  return resolve_declared(flow.inputs, flow.name, given, texts, unknown);
}

JsonText resolve_child_input(const Flow& child, const JsonText& given) {
  Json texts = Json::object();
  if (child.inputs && given.is_object()) {
    for (const auto& [name, value] : given.members()) {
      const bool scalar = !value.is_structured() && !value.is_null();
      if (scalar && child.inputs->contains(name)) texts[name] = value.as_text();
    }
  }
  return resolve_input(child, given, texts, UnknownInputs::kRefuse);
}

std::string input_variable(std::string_view name) {
  std::string variable = "INPUT_";
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool kept = byte >= 0x80 || std::isalnum(byte) != 0;
    variable += kept ? static_cast<char>(std::toupper(byte)) : '_';
  }
  return variable;
}

Json input_from_text(InputType type, const std::string& text) {
  if (type == InputType::kString) return text;
  if (type == InputType::kBoolean) {
    const auto flag = parse_boolean(text);
    return flag ? Json(*flag) : Json(text);
  }
  if (is_scalar_input(type)) {
    Json number = parse_number(text);
    return number.is_null() ? Json(text) : number;
  }
  try {
    Json parsed = parse_data(text, "input");
    return parsed.is_structured() ? parsed : Json(text);
  } catch (const Error&) {
    return text;
  }
}

std::string input_mismatch(const Input& input, const Json& value) {
  constexpr std::array<std::string_view, kInputTypeNames.size()> kWanted{
      "a string",
      "an integer",
      "a number",
      "a boolean (true or false)",
      R"(an array (JSON, as in ["a", "b"]))",
      R"(an object (JSON, as in {"a": 1}))"};
  if (!has_input_type(input.type, value)) {
    return fmt::format(
        "must be {}, not {}", kWanted.at(static_cast<std::size_t>(input.type)),
        input.secret ? fmt::format("the {} given", value.type_name()) : excerpt(dump_json(value)));
  }
  if (input.allowed &&
      std::find(input.allowed->begin(), input.allowed->end(), value) == input.allowed->end()) {
    return fmt::format("must be one of {}, not {}", excerpt(dump_json(*input.allowed), 300),
                       excerpt(dump_json(value)));
  }
  return "";
}

}  // namespace flow
