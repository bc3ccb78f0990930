#pragma once

#include <string>

#include "cli/framework/context.hpp"

namespace flow {

/// From stdin, less a BOM and one final newline. At a terminal it asks, with the echo off. Throws
/// Error.
std::string read_secret(const Context& context, const std::string& prompt);

}  // namespace flow
