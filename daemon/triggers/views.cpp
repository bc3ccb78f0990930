#include "daemon/triggers/views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "daemon/store/flows.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 9> kDeliveryOutcomeNames{
    "started",   "refused", "failed",     "missed",   "ignored",
    "unmatched", "queued",  "superseded", "cancelled"};

std::string_view trigger_status(const TriggerRecord& row, TriggerKind kind) {
  const bool scheduled = !rules_of(kind).has_payload;
  if (scheduled && !row.next_run_at) return "done";
  return row.paused ? "paused" : "active";
}

}  // namespace

Json trigger_json(Database& db, const TriggerRecord& row) {
  Json trigger = Json::parse(row.spec);
  const TriggerKind kind = kind_of_trigger(trigger);
  TriggerView state{.id = row.id,
                    .name = row.name,
                    .flow = row.flow_name,
                    .project = store::get_flow(db, row.flow).project,
                    .org = row.org,
                    .kind = std::string(trigger_kind_name(kind)),
                    .status = std::string(trigger_status(row, kind)),
                    .declared = row.declared,
                    .created_at = row.created_at,
                    .last_run_at = row.last_run_at,
                    .last_run_id = row.last_run_id.value_or(RunId{}).text,
                    .next_run_at = row.paused ? std::nullopt : row.next_run_at,
                    .behind_since = row.owed_slot};
  if (row.secret) state.path = "/v1/workflows/hooks/" + row.id;
  trigger.update(state);
  return trigger;
}

Json trigger_json(Database& db, const Trigger& trigger) {
  Json shown = trigger_json(db, trigger.row);
  if (!trigger.new_secret.empty()) shown["secret"] = trigger.new_secret;
  return shown;
}

DeliveryView delivery_view(Database& db, const DeliveryRecord& delivery) {
  return {
      .id = number_of(delivery.key),
      .created_at = delivery.created_at,
      .kind = delivery.kind,
      .trigger_id = delivery.trigger_id,
      .trigger_name = delivery.trigger_name,
      .flow = delivery.flow_name,
      .project = is_set(delivery.flow) ? store::get_flow(db, delivery.flow).project : "",
      .outcome = std::string(kDeliveryOutcomeNames.at(static_cast<std::size_t>(delivery.outcome))),
      .status = delivery.status,
      .message = delivery.message,
      .run_id = delivery.run_id.value_or(RunId{}).text,
      .event = delivery.cause.event,
      .event_id = delivery.cause.event_id,
      .receipt_id = delivery.cause.receipt_id,
      .scheduled_at = delivery.cause.scheduled_at,
      .retry_at = delivery.retry_at,
      .replay_of = delivery.cause.replay_of.transform(number_of<DeliveryKey>)};
}

DeliveryOutcome parse_delivery_outcome(std::string_view name) {
  if (const auto outcome = enum_named<DeliveryOutcome>(kDeliveryOutcomeNames, name))
    return *outcome;
  throw invalid(fmt::format("'{}' is not an outcome. Use one of {}", name,
                            fmt::join(kDeliveryOutcomeNames, ", ")));
}

}  // namespace flow
