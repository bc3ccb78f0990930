#pragma once

#include "cli/framework/arguments.hpp"
#include "cli/framework/scan.hpp"

namespace flow {

/// Checks a line against its command's description. Throws an Error that suggests the remedy.
/// With --help or --version, nothing need be complete.
Arguments parse_line(const ScannedLine& line);

}  // namespace flow
