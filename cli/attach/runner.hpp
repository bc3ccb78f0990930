#pragma once

#include "cli/attach/lease_renewer.hpp"
#include "shared/base/json_fwd.hpp"
#include "shared/protocol/caller.hpp"

namespace flow {

class Arguments;
class Context;

/// For `exec --server`: what stays on this machine. What the server is told is added to `body`.
LeasePlan plan_lease(Context& context, const Arguments& arguments, const Json& settings,
                     const Caller& caller, Json& body);

}  // namespace flow
