#pragma once

#include <vector>

#include "daemon/http/message.hpp"
#include "daemon/store/drains.hpp"
#include "shared/protocol/drains.hpp"

namespace flow {

/// Only an admin is told of other organizations' runs.
DrainedRuns visible_drained_runs(Database& db, const Request& request, const DrainRecord& drain);

DrainView drain_view(Database& db, const Request& request, const DrainRecord& drain);
/// All that bear on the request's organization.
std::vector<DrainView> drain_views(Database& db, const Request& request);

}  // namespace flow
