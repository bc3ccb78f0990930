#pragma once

#include <string_view>
#include "shared/base/json_fwd.hpp"

namespace flow {

/// The flow that `flowctl exec` runs, from an object with `name` and any of `retry`,
/// `timeout_seconds` and `pool`. The loader checks their values. The command is input, not
/// definition, so that every call with the same options is one version.
Json exec_definition(const Json& options);

/// Starts the name of each flow that `flowctl exec` makes. Such a flow runs the command in its
/// input.
constexpr std::string_view kExecPrefix = "exec:";
inline bool is_exec_flow(std::string_view name) { return name.starts_with(kExecPrefix); }

}  // namespace flow
