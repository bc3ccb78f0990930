#include "daemon/store/triggers.hpp"

#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<TriggerRecord>& trigger_table() {
  using R = TriggerRecord;
  static const Table<R> table("triggers",
                              {{"id", &R::id},
                               {"org", &R::org},
                               {"flow", &R::flow},
                               {"flow_name", &R::flow_name},
                               {"name", &R::name},
                               {"created_at", &R::created_at}},
                              {{"spec", &R::spec},
                               {"declared", &R::declared},
                               {"paused", &R::paused},
                               {"event", &R::event},
                               {"next_run_at", &R::next_run_at},
                               {"planned_at", &R::planned_at},
                               {"owed_slot", &R::owed_slot},
                               {"last_run_at", &R::last_run_at},
                               {"last_run_id", &R::last_run_id},
                               {"secret", &R::secret},
                               {"old_secret", &R::old_secret},
                               {"old_secret_until", &R::old_secret_until}});
  return table;
}

}  // namespace

void insert_trigger(Database& db, TriggerRecord& trigger) { trigger_table().insert(db, trigger); }

void update_trigger(Database& db, const TriggerRecord& trigger) {
  trigger_table().update(db, trigger);
}

void delete_trigger(Database& db, TriggerKey key) {
  db.execute("DELETE FROM triggers WHERE key = ?", key);
}

bool has_triggers(Database& db, FlowKey flow) {
  return db.one<bool>("SELECT 1 FROM triggers WHERE flow = ? LIMIT 1", flow).has_value();
}

void move_triggers(Database& db, FlowKey from, FlowKey to, const std::string& new_name) {
  db.execute(
      "UPDATE OR REPLACE triggers SET flow = ?, "
      "flow_name = iif(flow_name GLOB 'shared/*', 'shared/', '') || ? WHERE flow = ?",
      to, new_name, from);
}

void delete_triggers(Database& db, FlowKey flow) {
  db.execute("DELETE FROM triggers WHERE flow = ?", flow);
}

std::optional<TriggerRecord> find_trigger(Database& db, const std::string& id) {
  return trigger_table().one(db, "WHERE id = ?", id);
}

std::optional<TriggerRecord> find_trigger(Database& db, const std::string& org, FlowKey flow,
                                          const std::string& name) {
  return trigger_table().one(db, "WHERE flow = ? AND org = ? AND name = ?", flow, org, name);
}

std::vector<TriggerRecord> triggers_named(Database& db, const std::string& org,
                                          const std::string& name) {
  return trigger_table().all(db, "WHERE org = ? AND name = ?", org, name);
}

std::vector<TriggerRecord> list_triggers(Database& db, const std::string& org,
                                         std::optional<FlowKey> flow) {
  if (flow) return trigger_table().all(db, "WHERE flow = ? AND org = ? ORDER BY key", flow, org);
  return trigger_table().all(db, "WHERE org = ? ORDER BY key", org);
}

std::vector<TriggerRecord> event_subscribers(Database& db, const std::string& org,
                                             const std::string& event) {
  return trigger_table().all(
      db, "INDEXED BY triggers_by_event WHERE org = ? AND event = ? ORDER BY key", org, event);
}

void wake_schedules_behind(Database& db, std::optional<FlowKey> flow, WallTime now) {
  db.execute(
      "UPDATE triggers INDEXED BY triggers_behind SET next_run_at = ? WHERE owed_slot IS NOT NULL "
      "AND flow = ifnull(?, flow)",
      now, flow);
}

std::optional<WallTime> next_trigger_time(Database& db) {
  return db.one<WallTime>(
      "SELECT min(next_run_at) FROM triggers INDEXED BY triggers_by_due "
      "WHERE next_run_at IS NOT NULL AND NOT paused");
}

std::vector<TriggerRecord> due_triggers(Database& db, WallTime now, std::size_t limit) {
  return trigger_table().all(
      db,
      "INDEXED BY triggers_by_due WHERE next_run_at <= ? AND NOT paused ORDER BY next_run_at "
      "LIMIT ?",
      now, limit);
}

std::vector<TriggerRecord> triggers_planned_after(Database& db, WallTime time, std::size_t limit) {
  return trigger_table().all(db, "INDEXED BY triggers_by_plan WHERE planned_at > ? LIMIT ?", time,
                             limit);
}

}  // namespace flow::store
