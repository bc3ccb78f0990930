#include "daemon/engine/transaction.hpp"
#include "daemon/triggers/firing.hpp"

namespace flow {
namespace {

void arm_one_time(Transaction& /*tx*/, Trigger& trigger) {
  trigger.row.next_run_at = trigger.spec.at;
}

void run_one_time(Transaction& tx, Trigger& trigger, WallTime /*serving_since*/) {
  trigger.row.next_run_at.reset();
  // Whatever stood in its way may be mended, and it has no later slot.
  if (!fire_slot(tx, trigger, trigger.spec.at).accepted()) {
    trigger.row.next_run_at = tx.now.wall + kFiringRetryDelay;
  }
}

}  // namespace

KindRules at_rules() {
  return {.run_trigger = "schedule", .arm = arm_one_time, .on_due = run_one_time};
}

}  // namespace flow
