#include "daemon/engine/steps/sleep.hpp"

namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const SleepAction& action) {
  if (action.length == Duration::zero()) return end_sleep(tx, step);
  enter_phase(tx, step, Phase::kSleeping, action.length);
}

void end_sleep(Transaction& tx, const ActiveStep& step) {
  step.row.output = {"{}"};
  end_step(tx, step, Phase::kSucceeded);
}

}  // namespace flow
