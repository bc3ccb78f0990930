#pragma once

#include <string>

#include "shared/protocol/ids.hpp"

namespace flow {

class Transaction;
struct RunRecord;
struct StepRecord;

/// The last resort for a run that the engine cannot take further, such as one whose stored
/// definition no longer loads: it and its children fail, so that they hold no slot and block no
/// queue. Reads no definition, so no `finally` step runs.
void abandon_run(Transaction& tx, RunKey run, const std::string& cause);

/// Whether it or a run above it is abandoned. Each step then waits for `abandon_step`, which is a
/// task, and heeds nothing else.
bool is_abandoned(Transaction& tx, const RunRecord& run);
void abandon_step(Transaction& tx, StepRecord& step);

}  // namespace flow
