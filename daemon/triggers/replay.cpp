#include "daemon/triggers/replay.hpp"

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <tuple>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/triggers/kinds/event.hpp"
#include "shared/base/error.hpp"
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

constexpr std::size_t kMostReplayedAtOnce = 10'000;

bool has_had_run(Database& db, const DeliveryRecord& delivery) {
  if (delivery.outcome == DeliveryOutcome::kStarted || delivery.outcome == DeliveryOutcome::kQueued)
    return true;
  if (!delivery.cause.scheduled_at)
    return store::has_taken_payload(db, delivery) || was_started_by_resend(db, delivery);
  return store::run_of_slot(
             db, delivery.org, delivery.flow,
             {.time = delivery.cause.scheduled_at, .trigger_id = delivery.trigger_id.value_or("")})
      .has_value();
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

std::vector<DeliveryRecord> deliveries_to_replay(Database& db, DeliveryFilter filter,
                                                 WallTime since) {
  constexpr std::size_t kPage = 1000;
  std::vector<DeliveryRecord> owed;
  filter.limit = kPage;
  for (bool more = true; more;) {
    std::vector<DeliveryRecord> page = store::list_deliveries(db, filter);
    more = page.size() == kPage && page.back().created_at >= since;
    if (more) filter.before = page.back().key;
    for (DeliveryRecord& delivery : page) {
      if (delivery.created_at >= since && !has_had_run(db, delivery))
        owed.push_back(std::move(delivery));
    }
    if (owed.size() > kMostReplayedAtOnce) {
      throw invalid(fmt::format(
          "More than {} deliveries fit: choose fewer, with --flow, --trigger or --since",
          kMostReplayedAtOnce));
    }
  }
  std::set<std::tuple<std::optional<std::string>, std::optional<std::string>,
                      std::optional<WallTime>, std::optional<PayloadKey>>>
      seen;
  std::vector<DeliveryRecord> firsts;
  for (DeliveryRecord& delivery : std::views::reverse(owed)) {
    const Cause& cause = delivery.cause;
    if (seen.emplace(delivery.trigger_id, cause.receipt_id, cause.scheduled_at,
                     cause.receipt_id ? std::nullopt : cause.payload)
            .second)
      firsts.push_back(std::move(delivery));
  }
  return firsts;
}

Firing replay_if_owed(Transaction& tx, const DeliveryRecord& original) {
  if (has_had_run(tx.db, original))
    throw Error(ErrorKind::kConflict, "already_run", "It has had a run since");
  Firing firing = replay_delivery(tx, original);
  if (firing.error && firing.may_succeed_later()) throw Error(*firing.error);
  return firing;
}

}  // namespace flow
