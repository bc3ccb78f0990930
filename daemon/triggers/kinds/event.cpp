#include "daemon/triggers/kinds/event.hpp"

#include <fmt/format.h>

#include "daemon/engine/transaction.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

void arm_subscription(Transaction& /*tx*/, Trigger& trigger) {
  trigger.row.event = trigger.spec.event;
}

Firing record_unmatched(Transaction& tx, const std::string& org, const Cause& cause) {
  Firing firing{
      {.org = org,
       .created_at = tx.now.wall,
       .kind = "event",
       .cause = cause,
       .outcome = DeliveryOutcome::kUnmatched,
       .status = 404,
       .message = fmt::format("No trigger subscribes to '{}'", cause.event.value_or(""))}};
  store::insert_delivery(tx.db, firing.delivery);
  tx.announce_change(firing.delivery.org);
  return firing;
}

}  // namespace

KindRules event_rules() {
  return {
      .run_trigger = "event", .has_payload = true, .needs_daemon = false, .arm = arm_subscription};
}

Inbound parse_event(const std::string& org, Json body) {
  require_known_keys(body, {"type", "payload", "id"});
  const std::string type = required_string(body, "type");
  check_event_type(type);
  if (type.starts_with("flow.") || type.starts_with("sapiom.")) {
    throw invalid(
        fmt::format("'{}' is reserved, as is every type that starts with flow. or "
                    "sapiom.: choose another",
                    type));
  }
  Json& payload = body["payload"];
  if (payload.is_null()) payload = Json::object();
  if (!payload.is_object()) throw invalid("'payload' must be an object, as it is a run's input");
  const std::optional<std::string> id = optional_string(body, "id");
  if (id == "") throw invalid("'id' is empty: give the event an id, or leave the key out");
  return {{.org = org, .text = id.value_or("")},
          type,
          std::make_shared<const Json>(std::move(payload))};
}

bool event_is_wanted(Database& db, const Inbound& event) {
  for (TriggerRecord& row : store::event_subscribers(db, event.id.org, event.event.value_or(""))) {
    if (!reason_to_ignore(Trigger::load(std::move(row)), *event.payload)) return true;
  }
  return false;
}

Receipt receive_event(Transaction& tx, const Inbound& event) {
  return receive_once(tx, event,
                      store::event_subscribers(tx.db, event.id.org, event.event.value_or("")),
                      [&](const Cause& cause, const Json& started) {
                        return offer_event(tx, event.id.org, cause, *event.payload, started);
                      });
}

std::vector<Firing> offer_event(Transaction& tx, const std::string& org, const Cause& cause,
                                const Json& payload, const Json& started) {
  std::vector<TriggerRecord> rows = store::event_subscribers(tx.db, org, cause.event.value_or(""));
  if (rows.empty()) return {record_unmatched(tx, org, cause)};
  std::vector<Firing> firings;
  for (TriggerRecord& row : rows) {
    if (started.contains(row.id)) continue;
    Trigger trigger = Trigger::load(std::move(row));
    firings.push_back(offer_to(tx, trigger, cause, payload));
  }
  return firings;
}

}  // namespace flow
