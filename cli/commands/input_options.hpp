#pragma once

#include "cli/framework/arguments.hpp"

namespace flow {

/// `input` and `input_text` for a request's body, from --input and -i, as far as they are given.
Json input_members(const Arguments& arguments);

}  // namespace flow
