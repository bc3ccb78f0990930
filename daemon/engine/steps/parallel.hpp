#pragma once

#include "daemon/engine/steps/step.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const ParallelAction& action);

StepRecord new_branch(const ActiveStep& step, std::size_t position);

/// After a member has ended in any way: after a hard failure, its group starts no more.
void unblock_dependents(Transaction& tx, const ActiveStep& group, const ActiveStep& ended);

}  // namespace flow
