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
  FROM runs JOIN versions ON versions.key = version WHERE runs.key = new.run AND status <> 7;
END;
CREATE TRIGGER joins_line AFTER INSERT ON waiters BEGIN
  INSERT INTO journal (what, owner, state, number, name, org, detail)
  SELECT 'joins line', new.flow, new.attached + 2 * new.follows_current + 4 * (new.debounced_by <> ''),
         definition_json ->> 'description', new.id, new.org, input ->> 'target'
  FROM runs JOIN run_data ON run = runs.key JOIN flows ON flows.key = new.flow
  JOIN versions ON versions.key = iif(new.follows_current, current_version, version)
  WHERE runs.key = new.request;
END;
CREATE TRIGGER leaves_line AFTER DELETE ON waiters BEGIN
  INSERT INTO journal (what, name) VALUES ('leaves line', old.id);
END;
CREATE TRIGGER request AFTER UPDATE ON runs WHEN old.status = 7 BEGIN
  INSERT INTO journal (what, detail)
  VALUES (CASE new.status WHEN 9 THEN 'superseded' WHEN 5 THEN 'request failed' ELSE 'request ended' END,
          new.error_message);
END;
CREATE TRIGGER current_version AFTER UPDATE OF current_version ON flows BEGIN
  INSERT INTO journal (what, owner, number) SELECT 'current version', new.key,
    definition_json ->> 'description' FROM versions WHERE key = new.current_version;
END;
CREATE TRIGGER ending AFTER UPDATE ON runs WHEN old.outcome IS NULL AND new.outcome NOT NULL BEGIN
  INSERT INTO journal (what, key)
  VALUES (iif(new.notices LIKE '%make way%', 'makes way', 'run ending'), new.key);
END;
CREATE TRIGGER new_pool AFTER INSERT ON pools BEGIN
  INSERT INTO journal (what, org, number) VALUES ('pool size', new.org, new.size);
END;
CREATE TRIGGER pool AFTER UPDATE ON pools BEGIN
  INSERT INTO journal (what, org, number) VALUES ('pool size', new.org, new.size);
END;
CREATE TRIGGER new_place AFTER INSERT ON pool_places BEGIN
  INSERT INTO journal (what, key) VALUES (iif(new.held, 'takes place', 'awaits place'), new.step);
END;
CREATE TRIGGER place AFTER UPDATE ON pool_places BEGIN
  INSERT INTO journal (what, key) VALUES ('takes place', new.step);
END;
CREATE TRIGGER lease AFTER INSERT ON attempts WHEN new.fence > 0 BEGIN
  INSERT INTO journal (what, key, number, name, org)
  SELECT 'lease', new.key, new.fence, new.run_id, org FROM steps WHERE key = new.step;
END;
CREATE TRIGGER run AFTER UPDATE ON runs 
WHEN old.status < 7 AND (old.status <> new.status OR old.status >= 4) BEGIN
  INSERT INTO journal (what, key, state, number, detail)
  VALUES ('run', new.key, new.status, new.cancel_level, new.trigger);
END;
CREATE TRIGGER new_step AFTER INSERT ON steps BEGIN
  INSERT INTO journal (what, key, owner, parent, state, name, org, detail)
  VALUES ('new step', new.key, new.run, new.parent, new.phase, new.name, new.org, new.kind);
END;
CREATE TRIGGER step AFTER UPDATE ON steps
WHEN old.phase <> new.phase OR old.cancel_level <> new.cancel_level OR old.output <> new.output BEGIN
  INSERT INTO journal (what, key, state, number, detail)
  VALUES ('step', new.key, new.phase, new.cancel_level, new.error_type);
END;
CREATE TRIGGER new_attempt AFTER INSERT ON attempts BEGIN
  INSERT INTO journal (what, key, owner, state, number, name)
  VALUES ('new attempt', new.key, new.step, new.executor NOT NULL AND new.fence = 0, new.number,
          new.run_id);
END;
CREATE TRIGGER attempt AFTER UPDATE OF status ON attempts WHEN old.status + new.status > 0 BEGIN
  INSERT INTO journal (what, key, owner, state, number, name, detail)
  VALUES ('attempt', new.key, new.step, new.fence > 0, ifnull(new.exit_code, -1),
          new.run_id, new.error_type);
END;
CREATE TRIGGER refusal AFTER INSERT ON deliveries WHEN new.outcome = 1 AND new.message NOT LIKE '%came earlier%' BEGIN
  INSERT INTO journal (what, owner, number, org)
  SELECT 'refused firing', new.flow, definition_json ->> 'description', new.org
  FROM flows JOIN versions ON versions.key = current_version WHERE flows.key = new.flow;
END;
CREATE TRIGGER firing AFTER INSERT ON deliveries
WHEN new.outcome IN (0, 6) AND new.replay_of IS NULL
  AND coalesce(new.scheduled_at, new.event_id) NOT NULL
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
