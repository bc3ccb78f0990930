#include "daemon/triggers/receipt.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/deliveries.hpp"
#include "daemon/store/flows.hpp"
#include "daemon/store/triggers.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

constexpr Duration kMessageIdLifetime = std::chrono::days(7);
constexpr std::size_t kLongestMessageId = 256;

ReceiptRecord receipt_record_for(Transaction& tx, MessageId message) {
  if (message.text.size() > kLongestMessageId) {
    throw invalid(fmt::format("An id has at most {} bytes: shorten it", kLongestMessageId));
  }
  if (auto known = store::recall_receipt(tx.db, message, tx.now.wall - kMessageIdLifetime)) {
    return std::move(*known);
  }
  std::string id = "rcpt_" + random_id(20);
  // So that a sender who gave no id can still resend to the refused subscribers alone.
  if (message.text.empty()) message.text = id;
  return {.message = std::move(message), .id = std::move(id)};
}

std::vector<std::string> secrets_for(Transaction& tx, const Inbound& message,
                                     const std::vector<TriggerRecord>& takers) {
  std::vector<std::string> secrets = message.masks;
  for (const TriggerRecord& taker : takers) {
    try {
      const Flow& flow = tx.definition(store::get_flow(tx.db, taker.flow).current_version);
      std::ranges::move(secret_inputs(flow.inputs, *message.payload), std::back_inserter(secrets));
    } catch (const Error&) {
      continue;  // Its own firing fails for the same cause, and records it.
    }
  }
  return secrets;
}

MessageId message_of(const DeliveryRecord& delivery) {
  return {delivery.org, delivery.kind == "webhook" ? delivery.trigger_id.value_or("") : "",
          delivery.cause.event_id.value_or("")};
}

void note_started_run(Json& started, const DeliveryRecord& delivery) {
  if (delivery.run_id && delivery.trigger_id) started[*delivery.trigger_id] = delivery.run_id->text;
}

/// A hook has one flow, so its sender hears of any failure. An event's sender hears only of what a
/// resend can mend, as one broken subscriber must not fail the event for the others.
bool turns_sender_away(const Firing& firing) {
  return firing.may_succeed_later() || (firing.error && firing.delivery.kind == "webhook");
}

std::int64_t seconds_to_wait(const Error& error) {
  const Json wait = error.details().value("retry_after_seconds", Json());
  return wait.is_number() ? wait.get<std::int64_t>() : 0;
}

}  // namespace

Json Receipt::to_json() const {
  ReceiptView view{.receipt_id = id,
                   .outcome = matched ? "matched" : "unmatched",
                   .duplicate = duplicate,
                   .earlier_run_ids = earlier_runs};
  for (const auto& [delivery, error, found_paused] : firings) {
    if (delivery.run_id) view.run_ids.push_back(delivery.run_id->text);
    if (delivery.outcome == DeliveryOutcome::kQueued)
      view.queued_ids.push_back(delivery.run_id->text);
    if (error) view.errors.push_back({delivery.flow_name, delivery.status, delivery.message});
  }
  return view;
}

std::optional<Error> Receipt::refusal() const {
  const Error* longest = nullptr;
  for (const Firing& firing : firings) {
    if (!firing.error || !turns_sender_away(firing)) continue;
    if (longest == nullptr || seconds_to_wait(*firing.error) > seconds_to_wait(*longest)) {
      longest = &*firing.error;
    }
  }
  if (longest == nullptr) return std::nullopt;
  Json details = to_json();
  details.update(longest->details());
  return Error(longest->kind(), longest->code(), longest->what(), std::move(details));
}

Receipt receive_once(Transaction& tx, const Inbound& message,
                     const std::vector<TriggerRecord>& takers, const MessageOffer& offer) {
  const std::vector<std::string> secrets = secrets_for(tx, message, takers);
  MessageId id = message.id;
  id.text = tx.vault.storable_id(id.text, secrets);
  ReceiptRecord record = receipt_record_for(tx, std::move(id));
  Json started = Json::parse(record.started);
  Receipt receipt{.id = record.id, .duplicate = record.accepted, .matched = record.matched};
  for (const Json& run : started) receipt.earlier_runs.push_back(run);
  if (receipt.duplicate) return receipt;

  receipt.firings =
      offer({.event = message.event,
             .event_id = record.message.text,
             .receipt_id = record.id,
             .payload = store::insert_payload(tx.db, guard(tx.vault, *message.payload, secrets))},
            started);
  for (const Firing& firing : receipt.firings) {
    note_started_run(started, firing.delivery);
    receipt.matched = receipt.matched || firing.accepted() || firing.error;
  }
  record.at = tx.now.wall;
  record.accepted = std::ranges::none_of(
      receipt.firings, [](const Firing& firing) { return firing.error || firing.found_paused; });
  record.matched = receipt.matched;
  record.started = dump_json(started);
  store::save_receipt(tx.db, record);
  return receipt;
}

void credit_replay(Transaction& tx, const DeliveryRecord& replayed) {
  auto record =
      store::recall_receipt(tx.db, message_of(replayed), tx.now.wall - kMessageIdLifetime);
  if (!record || record->id != replayed.cause.receipt_id) return;
  Json started = Json::parse(record->started);
  note_started_run(started, replayed);
  record->started = dump_json(started);
  store::save_receipt(tx.db, *record);
}

bool was_started_by_resend(Database& db, const DeliveryRecord& delivery) {
  const auto record = store::find_receipt(db, message_of(delivery));
  return record && record->id == delivery.cause.receipt_id &&
         Json::parse(record->started).contains(delivery.trigger_id.value_or(""));
}

}  // namespace flow
