#pragma once

#include <optional>

#include "shared/base/json_fwd.hpp"
#include "shared/flow/syntax/source.hpp"

namespace flow {

/// YAML's true, True and TRUE, and likewise false. `yes` and `no` are text.
std::optional<bool> parse_boolean(std::string_view text);

/// A finite decimal number, in which leading zeros mean nothing. JSON null for any other text.
Json parse_number(std::string_view text);

/// Makes an integer of 3.0, which is how many JSON writers spell 3.
void narrow_whole_number(Json& value);

/// A value whose type no key dictates. Unquoted YAML is a number only where the number prints as
/// the same text, so that the versions 3.10 and 010 reach a command as they were written.
Json to_data(const SyntaxNode& node);

}  // namespace flow
