#pragma once

#include <string_view>

#include "shared/base/json_fwd.hpp"

namespace flow {

/// Reads what a command wrote to $FLOW_OUTPUT into an object: `key=value` lines and `key<<END`
/// blocks, whose values are strings and of which the last for a key wins, or one JSON object.
/// Throws Error, which names the line and quotes none of the text, as that may hold a secret.
Json parse_step_output(std::string_view text);

}  // namespace flow
