#pragma once

#include "daemon/engine/transaction.hpp"
#include "daemon/executors/executor.hpp"

// A sandbox opens for a run's first command, and closes at a pause, at the run's end, or when a
// command finds it expired. Supervisors end its processes on time by themselves.
namespace flow {

/// False while the last one is being released: its processes must be gone before new ones start.
bool open_sandbox(Transaction& tx, RunRecord& run);

/// Its release will have to wait for the executor, which tells what it killed and deleted.
void occupy_sandbox(Transaction& tx, RunRecord& run);

/// Closes it at once where nothing can be alive in it.
void release_sandbox(Transaction& tx, RunRecord& run);

void sandbox_released(Transaction& tx, const SandboxReleased& event);

/// The steps that waited for the last sandbox to be released.
void resume_held_steps(Transaction& tx, const RunRecord& run);

}  // namespace flow
