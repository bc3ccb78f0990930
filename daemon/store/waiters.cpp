#include "daemon/store/waiters.hpp"

#include "daemon/store/database.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<WaiterRecord>& waiter_table() {
  using R = WaiterRecord;
  static const Table<R> table("waiters",
                              {{"request", &R::request},
                               {"id", &R::id},
                               {"org", &R::line, &WaitingLine::org},
                               {"debounced_by", &R::line, &WaitingLine::debounced_by},
                               {"asked_by", &R::asked_by},
                               {"request_key", &R::request_key},
                               {"calling_step", &R::calling_step},
                               {"follows_current", &R::follows_current},
                               {"defaulted_inputs", &R::defaulted_inputs},
                               {"retry_from", &R::retry_from},
                               {"idempotency_key", &R::idempotency_key},
                               {"not_before", &R::not_before}},
                              {{"flow", &R::line, &WaitingLine::flow},
                               {"split", &R::line, &WaitingLine::split},
                               {"limit_key", &R::limit_key},
                               {"attached", &R::attached},
                               {"held_by", &R::limit},
                               {"allowed_at", &R::allowed_at}});
  return table;
}

/// `before`, the condition that selects a line, and `after`.
std::string about_line(std::string_view before, std::string_view after = "") {
  return std::string(before)
      .append("WHERE flow = ? AND org = ? AND split IS ? AND debounced_by = ? ")
      .append(after);
}

auto line_values(const WaitingLine& line) {
  return [&line](Query& query) {
    query.bind(line.flow);
    query.bind(line.org);
    query.bind(line.split);
    query.bind(line.debounced_by);
  };
}

template <typename... Values>
std::int64_t count_in_line(Database& db, const WaitingLine& line, std::string_view condition,
                           const Values&... values) {
  return db
      .one<std::int64_t>(about_line("SELECT count(*) FROM waiters ", condition), line_values(line),
                         values...)
      .value_or(0);
}

}  // namespace

void insert_waiter(Database& db, WaiterRecord& waiter) { waiter_table().insert(db, waiter); }

void update_waiter(Database& db, const WaiterRecord& waiter) { waiter_table().update(db, waiter); }

void delete_waiter(Database& db, WaiterKey key) {
  db.execute("DELETE FROM waiters WHERE key = ?", key);
}

std::optional<WaiterRecord> find_waiter(Database& db, RunKey request) {
  return waiter_table().one(db, "WHERE request = ?", request);
}

std::optional<WaiterRecord> find_waiter(Database& db, const RunId& request) {
  return waiter_table().one(db, "WHERE request = (SELECT key FROM runs WHERE id = ?)", request);
}

std::vector<WaiterRecord> waiters_called_by(Database& db, StepKey step) {
  return waiter_table().all(db, "WHERE calling_step = ? AND calling_step <> 0", step);
}

std::vector<WaiterRecord> waiters_in(Database& db, const WaitingLine& line) {
  return waiter_table().all(db, about_line("", "ORDER BY key"), line_values(line));
}

std::optional<WaiterRecord> first_waiter(Database& db, const WaitingLine& line) {
  return waiter_table().one(db, about_line("", "ORDER BY key LIMIT 1"), line_values(line));
}

std::int64_t count_waiters(Database& db, const WaitingLine& line) {
  return count_in_line(db, line, "");
}

std::int64_t count_stored_waiters(Database& db, const WaitingLine& line) {
  return count_in_line(db, line, "AND NOT attached");
}

std::int64_t position_of(Database& db, const WaiterRecord& waiter) {
  return count_in_line(db, waiter.line, "AND key <= ?", waiter.key);
}

std::int64_t count_waiters(Database& db, const std::string& org) {
  return db.one<std::int64_t>("SELECT count(*) FROM waiters WHERE org = ?", org).value_or(0);
}

bool anyone_waits(Database& db) {
  return db.one<WaiterKey>("SELECT min(key) FROM waiters").has_value();
}

std::vector<WaitingLine> waiting_lines(Database& db) {
  std::vector<WaitingLine> lines;
  db.each("SELECT DISTINCT flow, org, split, debounced_by FROM waiters", [&](Query& row) {
    lines.push_back({row.read<FlowKey>(), row.read<std::string>(),
                     row.read<std::optional<std::string>>(), row.read<std::string>()});
  });
  return lines;
}

void move_waiters(Database& db, FlowKey from, FlowKey to) {
  db.execute("UPDATE waiters SET flow = ? WHERE flow = ? AND follows_current", to, from);
}

std::vector<WaiterRecord> list_waiters(Database& db, const std::string& org,
                                       std::optional<FlowKey> flow, WaiterKey after,
                                       std::size_t limit) {
  return waiter_table().all(
      db, "WHERE key > ?1 AND org = ?2 AND (?3 IS NULL OR flow = ?3) ORDER BY key LIMIT ?4", after,
      org, flow, limit);
}

}  // namespace flow::store
