#pragma once

#include <optional>
#include <string>

#include "daemon/store/records.hpp"

// Where $FLOW_STATE_DIR is. A supervisor makes it, and it goes when the last run that has it is
// pruned.
namespace flow {

class Transaction;

/// For a run that is about to be inserted. A retry has the folder of the run that it repeats, and a
/// run with a step on Slurm has one in the spool, which the nodes share.
void choose_state_folder(Transaction& tx, RunRecord& run, const RunRecord* retried);

/// Nothing where that executor's commands cannot reach it.
std::optional<std::string> state_folder_for(Transaction& tx, const RunRecord& run,
                                            ExecutorKind executor);

}  // namespace flow
