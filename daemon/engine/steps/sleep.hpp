#pragma once

#include "daemon/engine/steps/step.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const SleepAction& action);
void end_sleep(Transaction& tx, const ActiveStep& step);

}  // namespace flow
