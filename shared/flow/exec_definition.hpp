#pragma once

#include "shared/base/json_fwd.hpp"

namespace flow {

/// The flow that `flowctl exec` runs, from an object with `name` and any of `retry`,
/// `timeout_seconds` and `pool`. The loader checks their values. The command is input, not
/// definition, so that every call with the same options is one version.
Json exec_definition(const Json& options);

}  // namespace flow
