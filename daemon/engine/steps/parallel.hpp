#pragma once

#include "daemon/engine/steps/step.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const ParallelAction& action);

/// After a member has ended in any way: a hard failure has skipped its dependents by now.
void unblock_dependents(Transaction& tx, const ActiveStep& group, const Step& ended);

}  // namespace flow
