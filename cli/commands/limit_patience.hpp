#pragma once

#include <functional>

#include "cli/framework/context.hpp"

namespace flow {

/// For a command that starts many runs in turn. Calls `start` again each time that a run limit has
/// refused it and may have passed, and tells the user once. It takes no place in the waiting line,
/// so new work goes first. A drain is not waited out.
RawJson start_within_limits(Context& context, const std::function<RawJson()>& start);

}  // namespace flow
