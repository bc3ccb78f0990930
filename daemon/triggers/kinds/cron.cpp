#include "shared/flow/cron.hpp"

#include <fmt/format.h>

#include "daemon/engine/transaction.hpp"
#include "daemon/triggers/firing.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// How late a busy daemon may still fire a slot.
constexpr Duration kSlotLateness = std::chrono::minutes(1);
/// How long before the daemon's start a slot may lie, so that a restart misses none.
constexpr Duration kRestartAllowance = std::chrono::seconds(2);

/// Looks back in doubling stretches, so that a year of minutes is not walked one by one.
WallTime latest_cron_slot(const Cron& cron, WallTime first, WallTime now) {
  WallTime latest = first;
  for (Duration back = std::chrono::minutes(1); now - back > first; back *= 2) {
    if (const auto slot = cron.next(now - back); slot && *slot <= now) {
      latest = *slot;
      break;
    }
  }
  for (auto slot = cron.next(latest); slot && *slot <= now; slot = cron.next(latest)) {
    latest = *slot;
  }
  return latest;
}

void plan_next_cron_slot(Transaction& tx, Trigger& trigger) {
  WallTime after = std::max(tx.now.wall, trigger.row.planned_at.value_or(WallTime{}));
  if (after > tx.now.wall + kClockCorrection) after = tx.now.wall;
  trigger.row.planned_at = after;
  trigger.row.next_run_at = Cron(trigger.spec.cron, trigger.spec.timezone).next(after);
}

void record_missed_slots(Transaction& tx, const Trigger& trigger, WallTime first,
                         const std::string& which) {
  const std::string message =
      fmt::format("Missed {}: flowd was down, or the machine asleep", which);
  pass_over(tx, trigger, {.scheduled_at = first}, DeliveryOutcome::kMissed, message);
  tx.log("schedule_run_skipped", {{"reason", "missed"},
                                  {"org", trigger.row.org},
                                  {"flow", trigger.row.flow_name},
                                  {"trigger_id", trigger.row.id},
                                  {"scheduled_at", format_time(first)},
                                  {"message", message}});
}

void run_cron_slot(Transaction& tx, Trigger& trigger, WallTime serving_since) {
  const Cron cron(trigger.spec.cron, trigger.spec.timezone);
  const WallTime now = tx.now.wall;
  const WallTime first = trigger.row.next_run_at.value_or(now);
  const WallTime latest = latest_cron_slot(cron, first, now);
  const bool on_time = latest > now - kSlotLateness && latest >= serving_since - kRestartAllowance;
  const bool runs = on_time || trigger.spec.catch_up;
  if (first < latest) {
    record_missed_slots(tx, trigger, first,
                        fmt::format("every slot from {} {} {}", cron.format(first),
                                    runs ? "until the one at" : "through", cron.format(latest)));
  } else if (!runs) {
    record_missed_slots(tx, trigger, first, "the slot at " + cron.format(first));
  }
  if (runs) fire_slot(tx, trigger, latest);
  plan_next_cron_slot(tx, trigger);
}

}  // namespace

KindRules cron_rules() {
  return {.run_trigger = "schedule",
          .arm = plan_next_cron_slot,
          .resume = plan_next_cron_slot,
          .on_due = run_cron_slot};
}

}  // namespace flow
