#include "daemon/engine/transaction.hpp"
#include "daemon/triggers/firing.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

void arm_one_time(Transaction& /*tx*/, Trigger& trigger) {
  trigger.row.next_run_at = trigger.spec.at;
}

/// So that a try every few minutes leaves one record and sends one event, and not hundreds.
bool repeats_last_delivery(Database& db, const DeliveryRecord& delivery) {
  const std::vector<DeliveryRecord> last = store::list_deliveries(
      db, {.org = delivery.org, .trigger_id = delivery.trigger_id, .limit = 1});
  return !last.empty() && last.front().outcome == delivery.outcome &&
         last.front().cause.scheduled_at == delivery.cause.scheduled_at;
}

void run_one_time(Transaction& tx, Trigger& trigger, WallTime /*serving_since*/) {
  trigger.row.next_run_at.reset();
  Firing firing = try_to_start(tx, trigger, {.scheduled_at = trigger.spec.at}, Json::object());
  if (firing.accepted() || !repeats_last_delivery(tx.db, firing.delivery))
    record_slot_firing(tx, firing);
  // Whatever stood in its way may be mended, and it has no later slot.
  if (!firing.accepted()) trigger.row.next_run_at = tx.now.wall + kFiringRetryDelay;
}

}  // namespace

KindRules at_rules() {
  return {.run_trigger = "schedule", .arm = arm_one_time, .on_due = run_one_time};
}

}  // namespace flow
