#pragma once

#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "shared/base/json_fwd.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

// The limits that bind a run: its version's, with those that an operator has pinned laid over them.
namespace flow {

class Transaction;

/// Members of `run_limits`: the flow's own pins, or else those of a flow that may be the same.
Json pinned_limits_of(Database& db, const FlowRecord& flow);
RunLimits with_pinned(RunLimits limits, const Json& pinned);
RunLimits limits_in_force(Transaction& tx, const FlowRecord& flow, VersionKey version);

/// As the API shows them, and as pins are stored.
Json run_limits_json(const RunLimits& limits);

}  // namespace flow
