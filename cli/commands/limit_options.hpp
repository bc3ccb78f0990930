#pragma once

#include <functional>
#include <vector>

#include "cli/framework/arguments.hpp"
#include "cli/framework/command.hpp"
#include "cli/framework/context.hpp"

namespace flow {

/// --max-concurrent, --max-runs, --window, --cooldown and --on-limit.
std::vector<Option> limit_options();

/// The keys of `run_limits` that those options set.
Json limits_from_options(const Arguments& arguments);

/// For a command that starts many runs in turn. Calls `start` again each time that a run limit has
/// refused it and may have passed, and tells the user once. It takes no place in the waiting line,
/// so new work goes first. A drain is not waited out.
RawJson start_within_limits(Context& context, const std::function<RawJson()>& start);

}  // namespace flow
