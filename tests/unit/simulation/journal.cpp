#include "tests/unit/simulation/journal.hpp"

#include "daemon/store/database.hpp"

namespace flow::test {

void install_journal(Database& db) {
  db.script(R"(
BEGIN;
CREATE TABLE journal (
  position INTEGER PRIMARY KEY, what, key, owner, parent, state, number, name, org, detail);
CREATE TRIGGER new_run AFTER INSERT ON run_data BEGIN
  INSERT INTO journal (what, key, owner, parent, number, name, org, detail)
  SELECT 'new run', runs.key, runs.flow, parent, definition_json ->> 'description', id, org,
         new.input ->> 'target'
  FROM runs JOIN versions ON versions.key = version WHERE runs.key = new.run;
END;
CREATE TRIGGER run AFTER UPDATE ON runs WHEN old.status <> new.status OR old.status >= 4 BEGIN
  INSERT INTO journal (what, key, state, number, detail)
  VALUES ('run', new.key, new.status, new.cancel_level, new.trigger);
END;
CREATE TRIGGER new_step AFTER INSERT ON steps BEGIN
  INSERT INTO journal (what, key, owner, parent, state, name, detail)
  VALUES ('new step', new.key, new.run, new.parent, new.phase, new.name, new.kind);
END;
CREATE TRIGGER step AFTER UPDATE ON steps
WHEN old.phase <> new.phase OR old.cancel_level <> new.cancel_level OR old.output <> new.output BEGIN
  INSERT INTO journal (what, key, state, number, detail)
  VALUES ('step', new.key, new.phase, new.cancel_level, new.error_type);
END;
CREATE TRIGGER new_attempt AFTER INSERT ON attempts BEGIN
  INSERT INTO journal (what, key, owner, state, number, name)
  VALUES ('new attempt', new.key, new.step, new.executor IS NOT NULL, new.number, new.run_id);
END;
CREATE TRIGGER attempt AFTER UPDATE OF status ON attempts WHEN old.status + new.status > 0 BEGIN
  INSERT INTO journal (what, key, owner, number, name, detail)
  VALUES ('attempt', new.key, new.step, ifnull(new.exit_code, -1), new.run_id, new.error_type);
END;
CREATE TRIGGER refusal AFTER INSERT ON deliveries WHEN new.outcome = 1 AND new.message NOT LIKE '%came earlier%' BEGIN
  INSERT INTO journal (what, owner, number, org)
  SELECT 'refused firing', new.flow, definition_json ->> 'description', new.org
  FROM flows JOIN versions ON versions.key = current_version WHERE flows.key = new.flow;
END;
CREATE TRIGGER firing AFTER INSERT ON deliveries
WHEN new.outcome = 0 AND new.replay_of IS NULL AND coalesce(new.scheduled_at, new.event_id) NOT NULL
BEGIN
  INSERT INTO journal (what, name)
  VALUES ('once', new.trigger_id || ' ' || coalesce(new.scheduled_at, new.event_id));
END;
COMMIT;)");
}

std::int64_t journal_position(Database& db) {
  return db.one<std::int64_t>("SELECT max(position) FROM journal").value_or(0);
}

void add_to_journal(Database& db, const std::string& what, const std::string& name) {
  db.execute("INSERT INTO journal (what, name) VALUES (?, ?)", what, name);
}

std::vector<Entry> journal_after(Database& db, std::int64_t position) {
  std::vector<Entry> entries;
  const auto add = [&](Query& row) {
    const auto number = [&] { return row.read<std::int64_t>(); };
    const auto text = [&] { return row.read<std::string>(); };
    entries.push_back({number(), text(), number(), number(), number(), number(), number(), text(),
                       text(), text()});
  };
  db.each("SELECT * FROM journal WHERE position > ?", add, position);
  return entries;
}

}  // namespace flow::test
