#include "daemon/triggers/firing.hpp"

#include "daemon/engine/admission/admission.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/triggers/built_in_events.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {
namespace {

DeliveryRecord delivery_for(Transaction& tx, const Trigger& trigger, const Cause& cause) {
  return {.org = trigger.row.org,
          .created_at = tx.now.wall,
          .kind = std::string(trigger_kind_name(trigger.spec.kind)),
          .trigger_id = trigger.row.id,
          .trigger_name = trigger.row.name,
          .flow = trigger.row.flow,
          .flow_name = trigger.row.flow_name,
          .cause = cause};
}

/// Whoever replays a delivery means that one, and now.
std::optional<Debounce> debounce_of(const Trigger& trigger, const Cause& cause) {
  if (trigger.spec.debounce == Duration::zero() || cause.replay_of) return std::nullopt;
  return Debounce{trigger.row.id, trigger.spec.debounce};
}

void note_start(Transaction& tx, DeliveryRecord& delivery, TriggerRecord* trigger) {
  delivery.outcome = DeliveryOutcome::kStarted;
  delivery.status = 201;
  delivery.message = "Started run " + delivery.run_id.value().text;
  if (trigger == nullptr) return;
  trigger->last_run_at = tx.now.wall;
  trigger->last_run_id = delivery.run_id;
  store::update_trigger(tx.db, *trigger);
}

/// As when it is turned away at once. A request that was superseded or cancelled is not wanted.
void try_one_time_trigger_again(Transaction& tx, const DeliveryRecord& delivery,
                                TriggerRecord& trigger) {
  const bool turned_away =
      delivery.outcome == DeliveryOutcome::kRefused || delivery.outcome == DeliveryOutcome::kFailed;
  if (!turned_away || delivery.cause.replay_of ||
      delivery.kind != trigger_kind_name(TriggerKind::kAt))
    return;
  trigger.next_run_at = trigger.next_run_at.value_or(tx.now.wall + kFiringRetryDelay);
  store::update_trigger(tx.db, trigger);
}

std::pair<DeliveryOutcome, int> outcome_of_unstarted(RunStatus request) {
  if (request == RunStatus::kSuperseded) return {DeliveryOutcome::kSuperseded, 409};
  if (request == RunStatus::kWithdrawn) return {DeliveryOutcome::kCancelled, 410};
  if (request == RunStatus::kRefused) return {DeliveryOutcome::kRefused, 429};
  return {DeliveryOutcome::kFailed, 400};
}

}  // namespace

RunRequest run_request_for(Transaction& tx, const Trigger& trigger, const Cause& cause,
                           Json input) {
  if (trigger.spec.input) input.update(*trigger.spec.input);
  return {
      .org = trigger.row.org,
      .target = find_target(tx.db, store::get_flow(tx.db, trigger.row.flow)),
      .trigger = rules_of(trigger.spec.kind).run_trigger,
      .slot = cause.scheduled_at ? trigger.slot_at(*cause.scheduled_at) : ScheduleSlot{},
      .input = input,
      .unknown_inputs = UnknownInputs::kKeep,
      // Such a schedule keeps its own line, in which no slot supersedes another.
      .patience = trigger.spec.catch_up == CatchUp::kAll ? Patience::kNone : Patience::kByPolicy,
      .event_depth = cause.event_depth,
      .masks = secrets_in(tx.vault, {.sealed = store::sealed_payload(tx.db, cause.payload)}),
      .asked_by = trigger.row.name.value_or(trigger.row.id),
      .follows_current = true,
      .debounce = debounce_of(trigger, cause)};
}

Firing try_to_start(Transaction& tx, Trigger& trigger, const Cause& cause, const Json& payload) {
  Firing firing{delivery_for(tx, trigger, cause)};
  DeliveryRecord& delivery = firing.delivery;
  try {
    const CreatedRun run = create_run(tx, run_request_for(tx, trigger, cause, payload));
    delivery.run_id = run.id;
    if (run.queued) {
      delivery.outcome = DeliveryOutcome::kQueued;
      delivery.status = 202;
      delivery.message = "Queued as " + run.id.text;
    } else {
      note_start(tx, delivery, &trigger.row);
    }
  } catch (const Error& error) {
    delivery.outcome =
        error.kind() == ErrorKind::kRefused ? DeliveryOutcome::kRefused : DeliveryOutcome::kFailed;
    delivery.status = http_status(error.kind());
    delivery.message = error.what();
    firing.error = error;
  }
  return firing;
}

void record_firing(Transaction& tx, Firing& firing) {
  store::insert_delivery(tx.db, firing.delivery);
  tx.announce_change(firing.delivery.org);
  announce_delivery(tx, firing.delivery);
}

Firing fire(Transaction& tx, Trigger& trigger, const Cause& cause, const Json& payload) {
  Firing firing = try_to_start(tx, trigger, cause, payload);
  record_firing(tx, firing);
  return firing;
}

void settle_queued_delivery(Transaction& tx, const RunRecord& request) {
  auto delivery = store::find_queued_delivery(tx.db, request.id);
  if (!delivery) return;
  auto trigger = store::find_trigger(tx.db, delivery->trigger_id.value_or(""));
  if (has_ended(request.status)) {
    std::tie(delivery->outcome, delivery->status) = outcome_of_unstarted(request.status);
    delivery->message = request.error.message;
    if (trigger) try_one_time_trigger_again(tx, *delivery, *trigger);
  } else {
    note_start(tx, *delivery, trigger ? &*trigger : nullptr);
  }
  const bool refused = delivery->outcome == DeliveryOutcome::kRefused;
  // A built-in event has no sender that could be asked to send it again.
  if (refused && delivery->cause.event_depth > 0)
    delivery->retry_at = tx.now.wall + kFiringRetryDelay;
  store::update_delivery(tx.db, *delivery);
  tx.announce_change(delivery->org);
  announce_delivery(tx, *delivery);
}

void record_slot_firing(Transaction& tx, Firing& firing) {
  record_firing(tx, firing);
  if (!firing.error) return;
  const DeliveryRecord& delivery = firing.delivery;
  tx.log("schedule_run_skipped", {{"reason", firing.error->code()},
                                  {"org", delivery.org},
                                  {"flow", nullable_json(delivery.flow_name)},
                                  {"trigger_id", nullable_json(delivery.trigger_id)},
                                  {"scheduled_at", nullable_json(delivery.cause.scheduled_at)},
                                  {"message", delivery.message}});
}

Firing pass_over(Transaction& tx, const Trigger& trigger, const Cause& cause,
                 DeliveryOutcome outcome, std::string message) {
  Firing firing{delivery_for(tx, trigger, cause)};
  firing.delivery.outcome = outcome;
  firing.delivery.status = outcome == DeliveryOutcome::kMissed ? 410 : 204;
  firing.delivery.message = std::move(message);
  record_firing(tx, firing);
  return firing;
}

void record_broken_schedule(Transaction& tx, const TriggerRecord& row, const Error& error) {
  const Trigger trigger{row, {.kind = kind_of_trigger(Json::parse(row.spec))}};
  Firing firing{delivery_for(tx, trigger, {.scheduled_at = row.next_run_at})};
  firing.delivery.outcome = DeliveryOutcome::kFailed;
  firing.delivery.status = http_status(error.kind());
  firing.delivery.message = std::string("The trigger has been paused. ") + error.what();
  record_firing(tx, firing);
}

std::optional<std::string> reason_to_ignore(const Trigger& trigger, const Json& payload) {
  if (!trigger_matches(trigger.spec, payload)) {
    return "The payload does not match " + dump_json(*trigger.spec.match);
  }
  if (trigger.row.paused) return "The trigger is paused";
  return std::nullopt;
}

Firing offer_to(Transaction& tx, Trigger& trigger, const Cause& cause, const Json& payload,
                const std::optional<std::string>& reason) {
  const std::optional<std::string> ignored = reason ? reason : reason_to_ignore(trigger, payload);
  if (!ignored) return fire(tx, trigger, cause, payload);
  Firing firing = pass_over(tx, trigger, cause, DeliveryOutcome::kIgnored, *ignored);
  firing.found_paused = !reason && trigger_matches(trigger.spec, payload);
  return firing;
}

}  // namespace flow
