#pragma once

#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {

/// Records how a command ended, and takes its step on from there.
void command_ended(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt,
                   const AttemptResult& result);

}  // namespace flow
