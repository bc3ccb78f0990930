#include <fmt/format.h>

#include "shared/base/json.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {
namespace {

Data read_allowed_values(const Field& field, const Input& input) {
  if (!field) return nullptr;
  Json values = Json::array();
  for (const Field& item : field.list()) {
    values.push_back(*read_input_value(item, input, "a value of 'enum'"));
  }
  if (!values.empty()) return std::make_shared<const Json>(std::move(values));
  if (field.node().is_list() || field.node().is_null())
    field.report_not("a list of one value or more");
  return nullptr;
}

void refuse_stated_secret(const Field& field, std::string_view key) {
  if (!field[key].filled()) return;
  field[key].report(
      fmt::format("a secret input takes no '{}', as flows are stored unencrypted; remove it, or "
                  "keep the value with flowctl secret set and list it in 'secrets'",
                  key));
}

Input read_input(const Field& field) {
  Input input;
  if (field.filled() && field.node().is_scalar()) {
    field.report_not("a mapping, as in {type: string, default: VALUE}");
    return input;
  }
  if (!field.mapping(kInputKeys)) return input;
  const auto type = field["type"].choice(kInputTypeNames);
  input.type = static_cast<InputType>(type.value_or(0));
  input.required = field["required"].boolean().value_or(false);
  if (field["description"].filled()) input.description = field["description"].text().value_or("");
  input.secret = field["secret"].boolean().value_or(false);
  if (input.secret) {
    refuse_stated_secret(field, "enum");
    refuse_stated_secret(field, "default");
    return input;
  }
  if (field["type"] && !type) return input;
  input.allowed = read_allowed_values(field["enum"], input);
  if (field["default"].filled()) {
    input.default_value = read_input_value(field["default"], input, "the default");
  }
  return input;
}

}  // namespace

Data read_input_value(const Field& field, const Input& input, std::string_view subject) {
  const SyntaxNode& node = field.node();
  const bool untyped = node.kind == SyntaxNode::Kind::kPlain && is_scalar_input(input.type);
  Json value = untyped ? input_from_text(input.type, node.text) : to_data(node);
  if (input.type == InputType::kInteger) narrow_whole_number(value);
  if (const std::string mismatch = input_mismatch(input, value); !mismatch.empty()) {
    field.report(fmt::format("{} {}", subject, mismatch));
  }
  return std::make_shared<const Json>(std::move(value));
}

std::optional<std::map<std::string, Input>> read_inputs(const Field& field) {
  if (!field.mapping()) return std::nullopt;
  std::map<std::string, Input> inputs;
  std::map<std::string, std::string> owners;  // Of each variable.
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
    const Field name = field.with(key, "inputs");
    if (name.name() && key.text.contains('=')) {
      name.report("an input's name cannot hold '=', as -i NAME=VALUE splits there");
    }
    const Input& input = inputs[key.text] = read_input(field.with(value, key.text));
    if (!is_scalar_input(input.type)) return;
    const auto [owner, fresh] = owners.emplace(input_variable(key.text), key.text);
    if (fresh) return;
    name.report(fmt::format("the inputs '{}' and '{}' would both be ${}; rename one",
                            excerpt(owner->second), excerpt(key.text), excerpt(owner->first)));
  });
  return inputs;
}

}  // namespace flow
