#pragma once

#include <cstdint>

#include "shared/protocol/fields.hpp"
#include "shared/protocol/run.hpp"

// Triggers, deliveries and the replies to events and signals, as the API shows them.
namespace flow {

struct TriggerView {
  std::string id;
  std::optional<std::string> name;
  std::string flow;
  TextOrNull project;
  std::string org;
  std::string kind;
  std::string status;
  bool declared = false;
  WallTime created_at{};
  std::optional<WallTime> last_run_at;
  TextOrNull last_run_id;
  std::optional<WallTime> next_run_at;
  std::optional<WallTime> behind_since;
  Omittable<std::string> path;
  Omittable<std::string> secret;  ///< Only when it is new.
  Omittable<std::vector<std::string>> notices;
  // From its definition, as its kind has them.
  Omittable<std::string> cron, timezone, catch_up, at, event, webhook;
  Omittable<RawJson> events, match, debounce_seconds, input;
  FLOW_FIELDS(id, name, flow, project, org, kind, status, declared, created_at, last_run_at,
              last_run_id, next_run_at, behind_since, path, secret, notices, cron, timezone,
              catch_up, at, event, webhook, events, match, debounce_seconds, input)
};

struct TriggerList {
  WithJson<std::vector<TriggerView>> triggers;
  FLOW_FIELDS(triggers)
};

struct DeliveryView {
  std::int64_t id = 0;
  WallTime created_at{};
  std::string kind;
  std::optional<std::string> trigger_id;
  std::optional<std::string> trigger_name;
  std::optional<std::string> flow;
  TextOrNull project;
  std::string outcome;
  std::int64_t status = 0;
  std::string message;
  TextOrNull run_id;
  std::optional<std::string> event;
  std::optional<std::string> event_id;
  std::optional<std::string> receipt_id;
  std::optional<WallTime> scheduled_at;
  std::optional<WallTime> retry_at;
  std::optional<std::int64_t> replay_of;
  Omittable<std::vector<std::string>> other_run_ids;  ///< Not in the reply to a replay.
  Omittable<RawJson> payload;                         ///< Not in a list.
  FLOW_FIELDS(id, created_at, kind, trigger_id, trigger_name, flow, project, outcome, status,
              message, run_id, event, event_id, receipt_id, scheduled_at, retry_at, replay_of,
              other_run_ids, payload)
};

struct DeliveryPage {
  WithJson<std::vector<DeliveryView>> deliveries;
  std::optional<std::int64_t> next;
  FLOW_FIELDS(deliveries, next)
};

/// A slot of a schedule, with the run that stands for it, if any.
struct SlotView {
  std::string scheduled_at;  ///< In the schedule's zone.
  TextOrNull run_id;
  std::optional<Status> status;
  bool started = false;  ///< By this request.
  FLOW_FIELDS(scheduled_at, run_id, status, started)
};

struct SlotList {
  std::string flow;
  std::string trigger_id;
  std::vector<SlotView> slots;
  FLOW_FIELDS(flow, trigger_id, slots)
};

/// A subscriber that an event did not start.
struct UnstartedFlow {
  std::optional<std::string> flow;
  std::int64_t status = 0;
  std::string message;
  FLOW_FIELDS(flow, status, message)
};

struct ReceiptView {
  std::string receipt_id;
  std::string outcome;
  bool duplicate = false;
  std::vector<std::string> run_ids;
  std::vector<std::string> queued_ids;  ///< Those of `run_ids` that wait for a slot.
  std::vector<std::string> earlier_run_ids;
  std::vector<UnstartedFlow> errors;
  FLOW_FIELDS(receipt_id, outcome, duplicate, run_ids, queued_ids, earlier_run_ids, errors)
};

struct SignalReply {
  std::size_t matched = 0;
  Omittable<bool> kept;
  Omittable<bool> duplicate;
  FLOW_FIELDS(matched, kept, duplicate)
};

}  // namespace flow
