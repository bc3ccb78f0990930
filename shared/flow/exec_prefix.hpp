#pragma once

#include <string_view>

namespace flow {

/// Starts the name of each flow that `flowctl exec` makes. Such a flow runs the command in its
/// input.
constexpr std::string_view kExecPrefix = "exec:";

}  // namespace flow
