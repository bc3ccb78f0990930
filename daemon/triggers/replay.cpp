#include "daemon/triggers/replay.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/triggers/kinds/event.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

Firing replay_unmatched(Transaction& tx, const std::string& org, const Cause& cause,
                        const Json& payload) {
  const std::vector<Firing> firings = offer_event(tx, org, cause, payload, Json::object());
  auto told = std::ranges::find_if(firings, [](const Firing& one) { return bool(one.error); });
  if (told == firings.end()) told = std::ranges::find_if(firings, &Firing::accepted);
  if (told != firings.end()) return *told;
  throw conflict(fmt::format("No trigger takes this '{}' event: add one with `flowctl trigger add`",
                             cause.event.value_or("")));
}

/// Whatever would have tried the same firing again now has no need to.
void settle_replayed(Transaction& tx, Trigger& trigger, DeliveryRecord& original,
                     const DeliveryRecord& replayed) {
  original.retry_at.reset();
  store::update_delivery(tx.db, original);
  credit_replay(tx, replayed);
  if (trigger.spec.kind == TriggerKind::kAt && original.cause.scheduled_at == trigger.spec.at) {
    trigger.row.next_run_at.reset();
    store::update_trigger(tx.db, trigger.row);
  }
}

}  // namespace

DeliveryRecord find_delivery(Database& db, const std::string& org, const std::string& id) {
  std::int64_t number = 0;
  if (absl::SimpleAtoi(id, &number)) {
    auto delivery = store::find_delivery(db, DeliveryKey{number});
    if (delivery && delivery->org == org) return std::move(*delivery);
  }
  throw not_found(fmt::format("No delivery '{}'. `flowctl deliveries` lists them", id));
}

Firing replay_delivery(Transaction& tx, DeliveryRecord original) {
  Cause cause = original.cause;
  cause.replay_of = original.key;
  const Json payload = reveal(tx.vault, store::get_payload(tx.db, cause.payload));
  if (!original.trigger_id) return replay_unmatched(tx, original.org, cause, payload);
  std::optional<TriggerRecord> row = store::find_trigger(tx.db, *original.trigger_id);
  if (!row) {
    throw conflict(
        fmt::format("Its trigger has been removed. `flowctl deliveries show {}` gives "
                    "the payload, for `flowctl run --input`",
                    number_of(original.key)));
  }
  Trigger trigger = Trigger::load(std::move(*row));
  Firing firing = fire(tx, trigger, cause, payload);
  if (firing.accepted()) settle_replayed(tx, trigger, original, firing.delivery);
  return firing;
}

}  // namespace flow
