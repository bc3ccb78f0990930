#include "daemon/triggers/triggers.hpp"

#include <fmt/format.h>
#include <set>

#include "daemon/engine/transaction.hpp"
#include "daemon/store/expectations.hpp"
#include "daemon/store/vault.hpp"
#include "daemon/triggers/built_in_events.hpp"
#include "daemon/triggers/firing.hpp"
#include "daemon/triggers/notices.hpp"
#include "daemon/triggers/registry.hpp"
#include "daemon/triggers/views.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/protocol/flows.hpp"

namespace flow {
namespace {

/// Callers get their turn between batches, however many schedules share a slot.
constexpr std::size_t kFiringsPerBatch = 32;

std::optional<WallTime> next_firing_time(Database& db) {
  return earlier_of(earlier_of(store::next_trigger_time(db), store::next_delivery_retry(db)),
                    store::next_overdue_time(db));
}

/// A schedule that can no longer be read is paused, or it would hold up all the others.
template <typename Work>
void work_on_schedule(Transaction& tx, TriggerRecord row, Work work) {
  try {
    Trigger trigger = Trigger::load(row);
    work(trigger);
    store::update_trigger(tx.db, trigger.row);
  } catch (const Error& error) {
    tx.log("trigger_paused", {{"trigger_id", row.id}, {"message", error.what()}});
    row.planned_at.reset();
    pause_trigger(tx, row);
    record_broken_schedule(tx, row, error);
  }
}

/// The zone in which the schedules that state none have been running; empty for the machine's.
std::optional<std::string> adopted_zone(Transaction& tx, const FlowRecord& flow,
                                        VersionKey before) {
  if (!is_set(before) || !tx.definition(before).triggers) return std::nullopt;
  for (const Json& trigger : *tx.definition(before).triggers) {
    if (!trigger.contains("cron") || trigger.contains("timezone")) continue;
    const auto row = store::find_trigger(tx.db, flow.org, flow.key, trigger.at("name"));
    if (row) return member_text(Json::parse(row->spec), "timezone");
  }
  return std::nullopt;
}

/// Only the first `apply` of a schedule gives it the caller's zone: a later one must not move it.
Json declared_triggers(Transaction& tx, const FlowRecord& flow, VersionKey before,
                       std::vector<std::string>& notices) {
  const Data& declared = tx.definition(flow.current_version).triggers;
  Json triggers = declared ? *declared : Json::array();
  std::string tz;
  if (!flow.baseline.bytes.empty())
    tz = Caller::decode(tx.vault.open(flow.baseline)).variable("TZ").value_or("");
  const std::optional<std::string> kept = adopted_zone(tx, flow, before);
  bool follows_zone = false;
  for (Json& trigger : triggers) {
    if (!trigger.contains("cron") || trigger.contains("timezone")) continue;
    follows_zone = true;
    if (!kept) adopt_time_zone(trigger, tz);
    if (kept && !kept->empty()) trigger["timezone"] = *kept;
  }
  if (follows_zone && kept && !tz.empty() && !tz.ends_with(kept->empty() ? "localtime" : *kept)) {
    notices.push_back(
        fmt::format("Its schedules stay in {}, not in TZ={}. Give them a `timezone` to move them",
                    kept->empty() ? "the machine's zone" : *kept, tz));
  }
  return triggers;
}

}  // namespace

std::vector<std::string> Triggers::notices_for(TriggerKind kind) const {
  std::vector<std::string> notices;
  if (rules_of(kind).needs_daemon && !home_.has_service()) {
    notices.emplace_back(
        "Schedules and webhooks work only while flowd is running. To start it after a reboot, run "
        "`flowctl daemon install`");
  }
  if (kind == TriggerKind::kWebhook && !listening_) {
    notices.push_back(
        "flowd has no TCP address, so a webhook can reach it only by its socket: put "
        "listen = \"127.0.0.1:8080\" in " +
        home_.config() + ", then run `flowctl daemon restart`");
  }
  return notices;
}

std::optional<WallTime> Triggers::next_due(Database& db) {
  const bool corrected =
      !store::triggers_planned_after(db, clock_.wall() + kClockCorrection, 1).empty();
  return corrected ? WallTime{} : next_firing_time(db);
}

void Triggers::run_due(Transaction& tx) {
  const WallTime now = tx.now.wall;
  if (started_ > now) started_ = WallTime{};  // The clock was set back, so the start says nothing.
  for (auto& row : store::triggers_planned_after(tx.db, now + kClockCorrection, kFiringsPerBatch)) {
    work_on_schedule(tx, std::move(row),
                     [&](Trigger& trigger) { rules_of(trigger.spec.kind).arm(tx, trigger); });
  }
  for (auto& row : store::due_triggers(tx.db, now, kFiringsPerBatch)) {
    work_on_schedule(tx, std::move(row), [&](Trigger& trigger) {
      rules_of(trigger.spec.kind).on_due(tx, trigger, started_);
    });
  }
  for (auto& owed : store::due_deliveries(tx.db, now, kFiringsPerBatch)) {
    retry_built_in_event(tx, std::move(owed));
  }
  for (const OverdueFlow& overdue : store::take_overdue_flows(tx.db, now, kFiringsPerBatch))
    announce_overdue(tx, overdue);
}

void Triggers::step_waits(Transaction& tx, const StepRecord& step) { announce_wait(tx, step); }

void Triggers::run_ended(Transaction& tx, const RunRecord& run) {
  if (run.status == RunStatus::kSucceeded) store::note_success(tx.db, run.flow, tx.now.wall);
  announce_run_end(tx, run);
  if (is_set(run.budget)) store::wake_schedules_behind(tx.db, run.flow, tx.now.wall);
}

void Triggers::left_line(Transaction& tx, const RunRecord& request) {
  settle_queued_delivery(tx, request);
}

void Triggers::flow_applied(Transaction& tx, const FlowRecord& flow, VersionKey before,
                            AppliedFlow& reply) {
  store::expect_success(tx.db, flow.key, tx.definition(flow.current_version).expect_success,
                        tx.now.wall);
  std::set<TriggerKind> armed_kinds;
  for (const auto& [trigger, armed] :
       reconcile_triggers(tx, flow, declared_triggers(tx, flow, before, reply.notices))) {
    reply.triggers.emplace_back(RawJson::of(trigger_json(tx.db, trigger)));
    if (armed) armed_kinds.insert(trigger.spec.kind);
  }
  std::set<std::string> notices;
  for (const TriggerKind kind : armed_kinds) {
    for (std::string& notice : notices_for(kind)) notices.insert(std::move(notice));
  }
  for (TriggerRecord& row : store::list_triggers(tx.db, flow.org, flow.key)) {
    notices.insert_range(trigger_notices(tx, Trigger::load(std::move(row))));
  }
  reply.notices.append_range(notices);
}

void Triggers::flow_deleted(Transaction& tx, const FlowRecord& flow) {
  store::delete_triggers(tx.db, flow.key);
  store::expect_success(tx.db, flow.key, Duration::zero(), tx.now.wall);
}

bool anything_scheduled(Database& db) { return next_firing_time(db).has_value(); }

}  // namespace flow
