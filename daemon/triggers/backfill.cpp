#include "daemon/triggers/backfill.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/triggers/firing.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/cron.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostBackfilledSlots = 10'000;

SlotView slot_view(Database& db, const Trigger& schedule, WallTime time) {
  const ScheduleSlot slot = schedule.slot_at(time);
  SlotView view{slot.text};
  if (const auto run = store::run_of_slot(db, schedule.row.org, schedule.row.flow, slot)) {
    view.run_id = run->id.text;
    view.status = status_named(name_of(run->status));
  }
  return view;
}

}  // namespace

Trigger find_schedule(Database& db, const std::string& org, const FlowRecord& flow,
                      const std::optional<std::string>& wanted) {
  std::vector<TriggerRecord> rows = store::list_triggers(db, org, flow.key);
  std::erase_if(rows,
                [](const TriggerRecord& row) { return !Json::parse(row.spec).contains("cron"); });
  if (rows.empty()) {
    throw conflict(fmt::format(
        "The flow '{}' has no schedule. Give it a `cron` trigger, and `flowctl apply` its file",
        flow.name));
  }
  std::vector<std::string> names;
  for (TriggerRecord& row : rows) {
    if (wanted ? row.id == wanted || row.name == wanted : rows.size() == 1)
      return Trigger::load(std::move(row));
    names.push_back(row.name.value_or(row.id));
  }
  throw conflict(fmt::format("Choose one of the schedules of '{}' with --trigger: {}", flow.name,
                             fmt::join(names, ", ")));
}

SlotList list_slots(Database& db, const Trigger& schedule, const std::string& from,
                    const std::string& to, WallTime now) {
  const Cron cron(schedule.spec.cron, schedule.spec.timezone);
  const WallTime start = cron.parse(from);
  const WallTime end = cron.parse(to);
  if (end <= start) {
    throw invalid(
        fmt::format("The end, {}, must be later than the start, {}. The end itself is left out",
                    cron.format(end), cron.format(start)));
  }
  SlotList list{schedule.row.flow_name, schedule.row.id};
  for (auto slot = cron.next(start - Duration(1)); slot && *slot < end && *slot <= now;
       slot = cron.next(*slot)) {
    if (list.slots.size() == kMostBackfilledSlots) {
      throw invalid(fmt::format("A backfill takes at most {} slots: end this one at {}",
                                kMostBackfilledSlots, cron.format(*slot)));
    }
    list.slots.push_back(slot_view(db, schedule, *slot));
  }
  return list;
}

bool is_slot_taken(Database& db, const Trigger& schedule, WallTime slot) {
  const auto run =
      store::run_of_slot(db, schedule.row.org, schedule.row.flow, schedule.slot_at(slot));
  return run && (!has_ended(run->status) || run->status == RunStatus::kSucceeded);
}

SlotView backfill_slot(Transaction& tx, const Trigger& schedule, const std::string& slot,
                       bool again) {
  const Cron cron(schedule.spec.cron, schedule.spec.timezone);
  const WallTime time = cron.parse(slot);
  if (cron.next(time - Duration(1)) != time || time > tx.now.wall) {
    throw invalid(fmt::format("{} is not a past slot of the schedule '{}'", cron.format(time),
                              schedule.spec.cron));
  }
  SlotView view = slot_view(tx.db, schedule, time);
  if (is_slot_taken(tx.db, schedule, time) && !(again && view.status == Status::kSucceeded))
    return view;
  RunRequest request = run_request_for(tx, schedule, {.scheduled_at = time}, Json::object());
  request.trigger = "backfill";
  request.patience = Patience::kNone;  // An old slot must not supersede or cancel new work.
  return {view.scheduled_at, create_run(tx, request).id.text, Status::kPending, true};
}

}  // namespace flow
