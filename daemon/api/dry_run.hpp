#pragma once

#include "daemon/api/start_plan.hpp"

namespace flow {

/// Replies with what the run would do, and what its limits say now. Nothing is kept.
Response reply_with_plan(Services& services, const Request& request, StartPlan start);

}  // namespace flow
