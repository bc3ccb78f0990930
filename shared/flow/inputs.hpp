#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "shared/base/json_text.hpp"
#include "shared/flow/definition.hpp"

namespace flow {

inline constexpr std::size_t kMaxInputBytes = std::size_t{8} << 20;

/// Throws Error (400, "invalid_input") past kMaxInputBytes.
void check_input_size(std::size_t bytes);

enum class UnknownInputs : std::uint8_t { kRefuse, kKeep };

/// The input that a run gets. `given` is an object of JSON values. `texts` is an object of strings,
/// from `-i KEY=VALUE`, each read as its declared type and laid over `given`. Defaults are filled
/// in, and a declared input with no value is null. Throws one Error (400, "invalid_input") for all
/// problems, whose details hold `fields: {name: message}`.
JsonText resolve_input(const Flow& flow, const JsonText& given, const Json& texts,
                       UnknownInputs unknown);

/// resolve_input for a `flow` step's rendered `input`. Outputs are mostly text and YAML scalars
/// have no stated type, so each scalar is read as the type that the child declares, as `-i` is.
JsonText resolve_child_input(const Flow& child, const JsonText& given);

/// The same for whatever else declares inputs, which messages call `taker`.
JsonText resolve_declared(const DeclaredInputs& inputs, std::string_view taker,
                          const JsonText& given, const Json& texts, UnknownInputs unknown);

/// As `inputs` stands in a stored definition.
Json inputs_json(const std::map<std::string, Input>& inputs);

/// INPUT_<NAME>
std::string input_variable(std::string_view name);

/// By InputType, as a definition spells them.
inline constexpr std::array<std::string_view, 6> kInputTypeNames{"string",  "integer", "number",
                                                                 "boolean", "array",   "object"};

/// Only these have an INPUT_<NAME> variable.
constexpr bool is_scalar_input(InputType type) {
  return type != InputType::kArray && type != InputType::kObject;
}

/// The text as a value of the type, or still as text where it is none.
Json input_from_text(InputType type, const std::string& text);

/// Why the input cannot take the value, as in "must be an integer, not 1.5"; empty if it can.
/// The value of a secret input is not quoted.
std::string input_mismatch(const Input& input, const Json& value);

}  // namespace flow
