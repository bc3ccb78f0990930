#include "daemon/store/deliveries.hpp"

#include <algorithm>
#include <limits>

#include "daemon/store/sql.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<DeliveryRecord>& delivery_table() {
  using R = DeliveryRecord;
  static const Table<R> table("deliveries",
                              {{"org", &R::org},
                               {"created_at", &R::created_at},
                               {"kind", &R::kind},
                               {"trigger_id", &R::trigger_id},
                               {"trigger_name", &R::trigger_name},
                               {"flow", &R::flow},
                               {"flow_name", &R::flow_name},
                               {"event", &R::cause, &Cause::event},
                               {"event_id", &R::cause, &Cause::event_id},
                               {"receipt_id", &R::cause, &Cause::receipt_id},
                               {"scheduled_at", &R::cause, &Cause::scheduled_at},
                               {"replay_of", &R::cause, &Cause::replay_of},
                               {"event_depth", &R::cause, &Cause::event_depth},
                               {"payload", &R::cause, &Cause::payload},
                               {"run_id", &R::run_id}},
                              {{"outcome", &R::outcome},
                               {"status", &R::status},
                               {"message", &R::message},
                               {"retry_at", &R::retry_at}});
  return table;
}

/// One index range an outcome, merged by the caller: a page costs the same in any history.
std::vector<DeliveryKey> newest_with_outcome(Database& db, const DeliveryFilter& filter,
                                             DeliveryOutcome outcome) {
  const auto before = filter.before.value_or(DeliveryKey{std::numeric_limits<std::int64_t>::max()});
  if (filter.trigger_id) {
    return db.all<DeliveryKey>(
        "SELECT key FROM deliveries INDEXED BY deliveries_by_trigger WHERE org = ? "
        "AND trigger_id = ? AND outcome = ? AND key < ? AND ifnull(?, flow) IS flow "
        "ORDER BY key DESC LIMIT ?",
        filter.org, filter.trigger_id, outcome, before, filter.flow, filter.limit);
  }
  if (filter.flow) {
    return db.all<DeliveryKey>(
        "SELECT key FROM deliveries INDEXED BY deliveries_by_flow WHERE org = ? AND flow = ? "
        "AND outcome = ? AND key < ? ORDER BY key DESC LIMIT ?",
        filter.org, filter.flow, outcome, before, filter.limit);
  }
  return db.all<DeliveryKey>(
      "SELECT key FROM deliveries INDEXED BY deliveries_by_outcome WHERE org = ? AND outcome = ? "
      "AND key < ? ORDER BY key DESC LIMIT ?",
      filter.org, outcome, before, filter.limit);
}

}  // namespace

PayloadKey insert_payload(Database& db, const GuardedJson& payload) {
  db.execute("INSERT INTO payloads VALUES (NULL, ?, ?)", payload.shown, payload.sealed);
  return PayloadKey{db.last_row()};
}

GuardedJson get_payload(Database& db, std::optional<PayloadKey> key) {
  GuardedJson payload{"{}"};
  db.each(
      "SELECT json, sealed FROM payloads WHERE key = ?",
      [&](Query& row) { payload = {row.read<std::string>(), row.read<Blob>()}; }, key);
  return payload;
}

Blob sealed_payload(Database& db, std::optional<PayloadKey> key) {
  return db.one<Blob>("SELECT sealed FROM payloads WHERE key = ?", key).value_or(Blob{});
}

void insert_delivery(Database& db, DeliveryRecord& delivery) {
  delivery_table().insert(db, delivery);
}

void update_delivery(Database& db, const DeliveryRecord& delivery) {
  delivery_table().update(db, delivery);
}

std::optional<DeliveryRecord> find_delivery(Database& db, DeliveryKey key) {
  return delivery_table().find(db, key);
}

std::optional<DeliveryRecord> find_queued_delivery(Database& db, const RunId& request) {
  return delivery_table().one(
      db, "INDEXED BY deliveries_queued WHERE outcome = {delivery_queued} AND run_id = ?"_sql,
      request);
}

std::vector<DeliveryRecord> list_deliveries(Database& db, const DeliveryFilter& filter) {
  std::vector<DeliveryKey> keys;
  for (int number = 0; number <= static_cast<int>(DeliveryOutcome::kCancelled); ++number) {
    const auto outcome = static_cast<DeliveryOutcome>(number);
    if (filter.outcome.value_or(outcome) != outcome) continue;
    std::ranges::copy(newest_with_outcome(db, filter, outcome), std::back_inserter(keys));
  }
  std::ranges::sort(keys, std::greater());
  keys.resize(std::min(keys.size(), filter.limit));
  std::vector<DeliveryRecord> deliveries;
  deliveries.reserve(keys.size());
  for (const DeliveryKey key : keys) deliveries.push_back(delivery_table().get(db, key));
  return deliveries;
}

bool has_taken_payload(Database& db, const DeliveryRecord& delivery) {
  // A request that was turned away after waiting in line has left its id too.
  return db
      .one<int>(
          "SELECT 1 FROM deliveries INDEXED BY deliveries_by_payload WHERE payload = ? "
          "AND trigger_id = ifnull(?, trigger_id) AND run_id IS NOT NULL "
          "AND key <> ? AND outcome NOT IN (?, ?) LIMIT 1",
          delivery.cause.payload, delivery.trigger_id, delivery.key, DeliveryOutcome::kRefused,
          DeliveryOutcome::kFailed)
      .has_value();
}

std::optional<WallTime> next_delivery_retry(Database& db) {
  return db.one<WallTime>(
      "SELECT min(retry_at) FROM deliveries INDEXED BY deliveries_by_retry "
      "WHERE retry_at IS NOT NULL");
}

std::vector<DeliveryRecord> due_deliveries(Database& db, WallTime now, std::size_t limit) {
  return delivery_table().all(
      db, "INDEXED BY deliveries_by_retry WHERE retry_at <= ? ORDER BY retry_at LIMIT ?", now,
      limit);
}

std::vector<std::string> other_runs_of(Database& db, const DeliveryRecord& delivery) {
  // The replay of an unmatched event may fire several triggers, each of which has its own runs.
  return db.all<std::string>(R"(
      WITH RECURSIVE
        earlier (key) AS (
          SELECT ?1 UNION ALL
          SELECT replay_of FROM earlier JOIN deliveries USING (key) WHERE replay_of IS NOT NULL),
        firing (key) AS (
          SELECT min(key) FROM earlier UNION ALL
          SELECT deliveries.key FROM firing CROSS JOIN deliveries ON replay_of = firing.key)
      SELECT run_id FROM firing CROSS JOIN deliveries USING (key)
      WHERE key <> ?1 AND run_id IS NOT NULL AND (?2 IS NULL OR trigger_id = ?2) ORDER BY key)",
                             delivery.key, delivery.trigger_id);
}

}  // namespace flow::store
