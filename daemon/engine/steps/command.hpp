#pragma once

#include "daemon/engine/steps/step.hpp"

// Starting a command: a `run` step's, or any step's `if`.
namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const RunAction& action);

/// It waits for a worker, unless a cluster runs it.
void queue_command(Transaction& tx, const ActiveStep& step);
void launch_command(Transaction& tx, const ActiveStep& step);

/// For an attempt that was committed, but not started before a crash.
void relaunch_command(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt);

void cancel_command(Transaction& tx, const ActiveStep& step);

}  // namespace flow
