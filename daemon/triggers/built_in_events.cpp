#include "daemon/triggers/built_in_events.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/expectations.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/triggers/firing.hpp"
#include "shared/base/json.hpp"
#include "shared/base/shell_quote.hpp"
#include "shared/protocol/answers.hpp"

namespace flow {
namespace {

constexpr std::int64_t kMaxEventDepth = 8;

struct BuiltInEvent {
  Cause cause;
  Json payload;
  std::vector<FlowKey> origins;  ///< The flows whose own event this is.
};

void deliver_built_in(Transaction& tx, Trigger& trigger, const BuiltInEvent& event) {
  std::optional<std::string> reason = reason_to_ignore(trigger, event.payload);
  if (event.cause.event_depth > kMaxEventDepth) {
    reason = fmt::format("A chain of flow.* events stops at depth {}", kMaxEventDepth);
  }
  if (reason) {
    pass_over(tx, trigger, event.cause, DeliveryOutcome::kIgnored, *reason);
    return;
  }
  Firing firing = try_to_start(tx, trigger, event.cause, event.payload);
  if (firing.may_succeed_later()) firing.delivery.retry_at = tx.now.wall + kFiringRetryDelay;
  record_firing(tx, firing);
}

/// `match: {flow: NAME}` means the subscriber's own flow of that name, where its project has one.
bool watches_a_namesake(Database& db, const Trigger& trigger, FlowKey origin) {
  const Data& match = trigger.spec.match;
  if (!match || !match->contains("flow") || match->contains("project")) return false;
  const FlowRecord watcher = store::get_flow(db, trigger.row.flow);
  const FlowRecord source = store::get_flow(db, origin);
  if (watcher.project.empty() || source.project.empty() || watcher.project == source.project)
    return false;
  return std::ranges::contains(store::flows_named(db, source.org, source.name), watcher.project,
                               &FlowRecord::project);
}

void publish_built_in(Transaction& tx, std::vector<TriggerRecord> subscribers, BuiltInEvent event) {
  event.payload["event"] = event.cause.event.value_or("");
  event.payload["project"] = text_or_null(store::get_flow(tx.db, event.origins.front()).project);
  for (TriggerRecord& row : subscribers) {
    if (std::ranges::contains(event.origins, row.flow)) continue;
    Trigger trigger = Trigger::load(std::move(row));
    // Unrecorded, or watching one flow would leave a record for each run of every other.
    if (!trigger_matches(trigger.spec, event.payload)) continue;
    if (watches_a_namesake(tx.db, trigger, event.origins.front())) continue;
    if (!event.cause.payload) {
      event.cause.payload = store::insert_payload(tx.db, {dump_json(event.payload)});
    }
    deliver_built_in(tx, trigger, event);
  }
}

std::optional<std::string_view> event_for(DeliveryOutcome outcome) {
  if (outcome == DeliveryOutcome::kRefused) return kTriggerRefusedEvent;
  if (outcome == DeliveryOutcome::kFailed) return kTriggerFailedEvent;
  if (outcome == DeliveryOutcome::kMissed) return kTriggerMissedEvent;
  return std::nullopt;
}

std::vector<FlowKey> flows_of_lineage(Transaction& tx, const RunRecord& run) {
  std::vector<FlowKey> flows{run.flow};
  for (RunKey above = run.parent; is_set(above); above = tx.run(above).parent) {
    flows.push_back(tx.run(above).flow);
  }
  return flows;
}

}  // namespace

void announce_run_end(Transaction& tx, const RunRecord& run) {
  if (run.status == RunStatus::kCancelled) return;
  const bool failed = run.status == RunStatus::kFailed;
  const std::string type(failed ? kRunFailedEvent : kRunSucceededEvent);
  std::vector<TriggerRecord> subscribers = store::event_subscribers(tx.db, run.org, type);
  if (subscribers.empty()) return;
  Json payload{{"flow", run.flow_name},
               {"run_id", run.id.text},
               {"parent_id", nullable_json(run.parent_id)}};
  payload["message"] = failed ? run.error.message : "The run succeeded";
  if (failed) payload.update({{"step", run.error.step}, {"error_type", run.error.type}});
  publish_built_in(tx, std::move(subscribers),
                   {.cause = {.event = type, .event_depth = run.event_depth + 1},
                    .payload = std::move(payload),
                    .origins = flows_of_lineage(tx, run)});
}

void announce_wait(Transaction& tx, const StepRecord& step) {
  const std::string type(kRunWaitingEvent);
  std::vector<TriggerRecord> subscribers = store::event_subscribers(tx.db, step.org, type);
  if (subscribers.empty()) return;
  const RunRecord& run = tx.run(step.run);
  auto wait = RawJson{step.waiting}.as<WaitView>();
  if (!wait.signal) wait.question = question_id(step.key);
  const std::string invocation =
      run.org == "default" ? "flowctl" : "flowctl --org " + shell_quote(run.org);
  publish_built_in(
      tx, std::move(subscribers),
      {.cause = {.event = type, .event_depth = run.event_depth + 1},
       .payload = {{"flow", run.flow_name},
                   {"run_id", run.id.text},
                   {"parent_id", nullable_json(run.parent_id)},
                   {"step", step.name},
                   {"kind", wait.signal ? "pause" : "approval"},
                   {"question", nullable_json(wait.question)},
                   {"message", wait.signal ? "It waits for the signal " + *wait.signal
                                           : wait.message.or_empty()},
                   {"command", answer_commands(wait, run.id.text, invocation).front()}},
       .origins = flows_of_lineage(tx, run)});
}

void announce_overdue(Transaction& tx, const OverdueFlow& overdue) {
  const FlowRecord flow = store::get_flow(tx.db, overdue.flow);
  const std::string type(kOverdueEvent);
  const Json payload{
      {"flow", flow.name},
      {"last_success_at", nullable_json(overdue.last_success)},
      {"expect_success_seconds", std::chrono::ceil<std::chrono::seconds>(overdue.period).count()},
      {"message", "No run has succeeded for " + format_duration(overdue.period)}};
  tx.log("flow_overdue",
         {{"org", flow.org}, {"flow", flow.name}, {"message", payload.at("message")}});
  publish_built_in(
      tx, store::event_subscribers(tx.db, flow.org, type),
      {.cause = {.event = type, .event_depth = 1}, .payload = payload, .origins = {flow.key}});
}

void announce_delivery(Transaction& tx, const DeliveryRecord& delivery) {
  const std::optional<std::string> type(event_for(delivery.outcome));
  // Busy or broken subscribers would multiply each other's events.
  if (!type || delivery.cause.event.value_or("").starts_with("flow.trigger.")) return;
  std::vector<TriggerRecord> subscribers = store::event_subscribers(tx.db, delivery.org, *type);
  if (subscribers.empty()) return;
  publish_built_in(tx, std::move(subscribers),
                   {.cause = {.event = type, .event_depth = delivery.cause.event_depth + 1},
                    .payload = {{"flow", nullable_json(delivery.flow_name)},
                                {"trigger_id", nullable_json(delivery.trigger_id)},
                                {"kind", delivery.kind},
                                {"delivery_id", number_of(delivery.key)},
                                {"scheduled_at", nullable_json(delivery.cause.scheduled_at)},
                                {"message", delivery.message}},
                    .origins = {delivery.flow}});
}

void retry_built_in_event(Transaction& tx, DeliveryRecord owed) {
  owed.retry_at.reset();
  std::optional<TriggerRecord> row = store::find_trigger(tx.db, owed.trigger_id.value_or(""));
  if (row && row->event == owed.cause.event) {
    Trigger trigger = Trigger::load(std::move(*row));
    Cause cause = owed.cause;
    cause.replay_of = owed.key;
    const Json payload = reveal(tx.vault, store::get_payload(tx.db, cause.payload));
    if (const auto reason = reason_to_ignore(trigger, payload)) {
      pass_over(tx, trigger, cause, DeliveryOutcome::kIgnored, *reason);
    } else if (Firing firing = try_to_start(tx, trigger, cause, payload);
               firing.may_succeed_later()) {
      // In place, so that a backlog does not add its own size to the history every few minutes.
      owed.retry_at = tx.now.wall + kFiringRetryDelay;
    } else {
      record_firing(tx, firing);
    }
  }
  store::update_delivery(tx.db, owed);
}

}  // namespace flow
