#pragma once

#include <string>
#include "cli/framework/arguments.hpp"
#include "cli/framework/context.hpp"

namespace flow {

/// `input` and `input_text` for a request's body, from --input and -i, as far as they are given.
Json input_members(const Arguments& arguments);

/// From stdin, less a BOM and one final newline. At a terminal it asks, with the echo off. Throws
/// Error.
std::string read_secret(const Context& context, const std::string& prompt);

}  // namespace flow
