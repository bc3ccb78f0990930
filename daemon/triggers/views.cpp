#include "daemon/triggers/views.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "daemon/base/nullable_json.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 6> kDeliveryOutcomeNames{"started", "refused", "failed",
                                                                "missed",  "ignored", "unmatched"};

std::string_view trigger_status(const TriggerRecord& row, TriggerKind kind) {
  const bool scheduled = !rules_of(kind).has_payload;
  if (scheduled && !row.next_run_at) return "done";
  return row.paused ? "paused" : "active";
}

}  // namespace

Json trigger_json(const TriggerRecord& row) {
  Json trigger = Json::parse(row.spec);
  const TriggerKind kind = kind_of_trigger(trigger);
  trigger.update({{"id", row.id},
                  {"name", nullable_json(row.name)},
                  {"flow", row.flow_name},
                  {"org", row.org},
                  {"kind", trigger_kind_name(kind)},
                  {"status", trigger_status(row, kind)},
                  {"declared", row.declared},
                  {"created_at", format_time(row.created_at)},
                  {"last_run_at", nullable_json(row.last_run_at)},
                  {"last_run_id", nullable_json(row.last_run_id)},
                  {"next_run_at", row.paused ? Json() : nullable_json(row.next_run_at)}});
  if (row.secret) trigger["path"] = "/v1/workflows/hooks/" + row.id;
  return trigger;
}

Json trigger_json(const Trigger& trigger) {
  Json shown = trigger_json(trigger.row);
  if (!trigger.new_secret.empty()) shown["secret"] = trigger.new_secret;
  return shown;
}

Json delivery_json(const DeliveryRecord& delivery) {
  return {{"id", number_of(delivery.key)},
          {"created_at", format_time(delivery.created_at)},
          {"kind", delivery.kind},
          {"trigger_id", nullable_json(delivery.trigger_id)},
          {"trigger_name", nullable_json(delivery.trigger_name)},
          {"flow", nullable_json(delivery.flow_name)},
          {"outcome", kDeliveryOutcomeNames.at(static_cast<std::size_t>(delivery.outcome))},
          {"status", delivery.status},
          {"message", delivery.message},
          {"run_id", nullable_json(delivery.run_id)},
          {"event", nullable_json(delivery.cause.event)},
          {"event_id", nullable_json(delivery.cause.event_id)},
          {"receipt_id", nullable_json(delivery.cause.receipt_id)},
          {"scheduled_at", nullable_json(delivery.cause.scheduled_at)},
          {"retry_at", nullable_json(delivery.retry_at)},
          {"replay_of", nullable_json(delivery.cause.replay_of)}};
}

DeliveryOutcome parse_delivery_outcome(std::string_view name) {
  const auto* found = std::ranges::find(kDeliveryOutcomeNames, name);
  if (found == kDeliveryOutcomeNames.end()) {
    throw invalid(fmt::format("'{}' is not an outcome. Use one of {}", name,
                              fmt::join(kDeliveryOutcomeNames, ", ")));
  }
  return static_cast<DeliveryOutcome>(found - kDeliveryOutcomeNames.begin());
}

}  // namespace flow
