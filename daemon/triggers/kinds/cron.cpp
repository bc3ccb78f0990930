#include "shared/flow/cron.hpp"

#include <fmt/format.h>
#include <deque>

#include "daemon/engine/transaction.hpp"
#include "daemon/triggers/backfill.hpp"
#include "daemon/triggers/firing.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

/// How late a busy daemon may still fire a slot.
constexpr Duration kSlotLateness = std::chrono::minutes(1);
/// How long before the daemon's start a slot may lie, so that a restart misses none.
constexpr Duration kRestartAllowance = std::chrono::seconds(2);

/// The most slots that `catch_up: all` owes.
constexpr std::size_t kMostOwedSlots = 100;

/// The last `count` slots from `first`, which is one, until now. It looks back in doubling
/// stretches, so that a year of minutes is not walked one by one.
std::deque<WallTime> latest_cron_slots(const Cron& cron, WallTime first, WallTime now,
                                       std::size_t count) {
  for (Duration back = std::chrono::minutes(count);; back *= 2) {
    const bool is_all = now - back <= first;
    std::deque<WallTime> slots;
    if (is_all) slots.push_back(first);
    for (auto slot = cron.next(is_all ? first : now - back); slot && *slot <= now;
         slot = cron.next(*slot)) {
      slots.push_back(*slot);
      if (slots.size() > count) slots.pop_front();
    }
    if (is_all || slots.size() == count) return slots;
  }
}

void plan_next_cron_slot(Transaction& tx, Trigger& trigger) {
  WallTime after = std::max(tx.now.wall, trigger.row.planned_at.value_or(WallTime{}));
  if (after > tx.now.wall + kClockCorrection) after = tx.now.wall;
  trigger.row.planned_at = after;
  trigger.row.owed_slot.reset();
  trigger.row.next_run_at = Cron(trigger.spec.cron, trigger.spec.timezone).next(after);
}

void record_missed_slots(Transaction& tx, const Trigger& trigger, WallTime first,
                         const std::string& which,
                         std::string_view why = "flowd was down, or the machine was asleep") {
  const std::string message = fmt::format("Missed {}: {}", which, why);
  pass_over(tx, trigger, {.scheduled_at = first}, DeliveryOutcome::kMissed, message);
  tx.log("schedule_run_skipped", {{"reason", "missed"},
                                  {"org", trigger.row.org},
                                  {"flow", trigger.row.flow_name},
                                  {"trigger_id", trigger.row.id},
                                  {"scheduled_at", format_time(first)},
                                  {"message", message}});
}

/// Gives when to try again, where a limit or a full disk is in the way.
std::optional<WallTime> start_owed_slot(Transaction& tx, Trigger& trigger, WallTime slot) {
  if (is_slot_taken(tx.db, trigger, slot)) return std::nullopt;
  Firing firing = try_to_start(tx, trigger, {.scheduled_at = slot}, Json::object());
  if (!firing.may_succeed_later()) {
    record_slot_firing(tx, firing);
    return std::nullopt;
  }
  // The end of a run or of a drain wakes it sooner.
  return view_of(firing.error.value()).allowed_at.value_or(tx.now.wall + kFiringRetryDelay);
}

/// `catch_up: all`: one slot at each call, the oldest.
void run_oldest_cron_slot(Transaction& tx, Trigger& trigger, const Cron& cron, WallTime first) {
  std::deque<WallTime> owed = latest_cron_slots(cron, first, tx.now.wall, kMostOwedSlots);
  if (first < owed.front()) {
    record_missed_slots(
        tx, trigger, first,
        fmt::format("every scheduled time from {} until the one at {}", cron.format(first),
                    cron.format(owed.front())),
        fmt::format("only the latest {} are caught up. `flowctl backfill` runs the others",
                    kMostOwedSlots));
  }
  const std::optional<WallTime> again = start_owed_slot(tx, trigger, owed.front());
  if (!again) owed.pop_front();
  plan_next_cron_slot(tx, trigger);
  if (owed.empty()) return;
  trigger.row.owed_slot = owed.front();
  trigger.row.next_run_at =
      earlier_of(trigger.row.next_run_at, std::optional(again.value_or(tx.now.wall)));
}

void run_cron_slot(Transaction& tx, Trigger& trigger, WallTime serving_since) {
  const Cron cron(trigger.spec.cron, trigger.spec.timezone);
  const WallTime now = tx.now.wall;
  const WallTime first = trigger.row.owed_slot.value_or(trigger.row.next_run_at.value_or(now));
  if (trigger.spec.catch_up == CatchUp::kAll) return run_oldest_cron_slot(tx, trigger, cron, first);
  const WallTime latest = latest_cron_slots(cron, first, now, 1).front();
  const bool on_time = latest > now - kSlotLateness && latest >= serving_since - kRestartAllowance;
  const bool runs = on_time || trigger.spec.catch_up == CatchUp::kLatest;
  if (first < latest) {
    record_missed_slots(tx, trigger, first,
                        fmt::format("every scheduled time from {} {} {}", cron.format(first),
                                    runs ? "until the one at" : "through", cron.format(latest)));
  } else if (!runs) {
    record_missed_slots(tx, trigger, first, "the slot at " + cron.format(first));
  }
  if (runs) {
    Firing firing = try_to_start(tx, trigger, {.scheduled_at = latest}, Json::object());
    record_slot_firing(tx, firing);
  }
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
