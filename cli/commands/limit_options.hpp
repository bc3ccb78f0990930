#pragma once

#include <vector>

#include "cli/framework/arguments.hpp"
#include "cli/framework/command.hpp"

namespace flow {

/// --max-concurrent, --max-runs, --window, --cooldown and --on-limit.
std::vector<Option> limit_options();

/// The keys of `run_limits` that those options set.
Json limits_from_options(const Arguments& arguments);

}  // namespace flow
