#pragma once

#include <cstdint>
#include <set>

#include "daemon/engine/admission/admission.hpp"
#include "daemon/store/pools.hpp"
#include "shared/protocol/ids.hpp"

// A step that waits keeps what it holds, and so do the runs and the steps that wait for it. These
// tell when all that would have to end first is itself waiting, in a circle, for the one who asks.
namespace flow {

/// The step's own run, and those that cannot end before that does.
std::set<RunKey> runs_waiting_for(Database& db, StepKey step);

/// `caller` is the step whose command would wait for one of `most` slots.
bool slot_wait_is_endless(Transaction& tx, const Budgets& budgets, std::int64_t most,
                          StepKey caller);
bool pool_wait_is_endless(Transaction& tx, const PoolRecord& pool, StepKey waiter);

}  // namespace flow
