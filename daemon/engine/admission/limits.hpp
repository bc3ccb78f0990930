#pragma once

#include "daemon/engine/flows/catalog.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/waiters.hpp"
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

/// Those of the version that a waiting request would run now.
RunLimits limits_for_waiter(Transaction& tx, const FlowRecord& flow, const WaiterRecord& waiter);

/// The file with `limits` laid over its own. A policy that is then left with no limit is dropped,
/// or it would keep the last one from being lifted; but one that is `asked` for now is an Error.
ParsedFile with_run_limits(Catalog& catalog, const ParsedFile& file, const Json& limits,
                           const Json& asked);

/// As the API shows them, and as pins are stored.
Json run_limits_json(const RunLimits& limits);

}  // namespace flow
