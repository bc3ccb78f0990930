#pragma once

#include "daemon/engine/transaction.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {

/// An event that the rows have overtaken is ignored.
void handle_executor_event(Transaction& tx, const ExecutorEvent& event);

/// A crash can fall between a commit and its effects, so at start-up the rows say what is owed.
void resume_owed_effects(EngineState& state);

}  // namespace flow
