#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "shared/flow/definition.hpp"

namespace flow {

inline constexpr std::size_t kMaxInputBytes = std::size_t{8} << 20;

enum class UnknownInputs : std::uint8_t { kRefuse, kKeep };

/// The input that a run gets. `given` is an object of JSON values. `texts` is an object of strings,
/// from `-i KEY=VALUE`, each read as its declared type and laid over `given`. Defaults are filled
/// in, and a declared input with no value is null. Throws one Error (400, "invalid_input") for all
/// problems, whose details hold `fields: {name: message}`.
Json resolve_input(const Flow& flow, Json given, const Json& texts, UnknownInputs unknown);

/// INPUT_<NAME>
std::string input_variable(std::string_view name);

}  // namespace flow
