#pragma once

#include "daemon/engine/admission/leases.hpp"
#include "daemon/engine/steps/step.hpp"

// A command that runs on another machine. No executor hears of it, so nothing runs here.
namespace flow {

void grant_lease(Transaction& tx, const ActiveStep& step);
Lease lease_of(const RunRecord& run, const AttemptRecord& attempt);

/// Its runner's report. With `last`, no attempt is to follow.
void end_leased_attempt(Transaction& tx, const AttemptEnded& report, bool last);

}  // namespace flow
