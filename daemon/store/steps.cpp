#include "daemon/store/steps.hpp"

#include <algorithm>
#include <limits>

#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"
#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<StepRecord>& step_table() {
  using R = StepRecord;
  static const Table<R> table("steps",
                              {{"run", &R::run},
                               {"root", &R::root},
                               {"org", &R::org},
                               {"node", &R::node},
                               {"parent", &R::parent},
                               {"scope", &R::scope},
                               {"name", &R::name},
                               {"kind", &R::kind},
                               {"visit", &R::visit},
                               {"is_item", &R::is_item},
                               {"item", &R::item, &GuardedJson::shown},
                               {"sealed_item", &R::item, &GuardedJson::sealed}},
                              {{"phase", &R::phase},
                               {"condition_passed", &R::condition_passed},
                               {"attempts_used", &R::attempts_used},
                               {"max_attempts", &R::max_attempts},
                               {"attempt", &R::attempt},
                               {"cancel_level", &R::cancel_level},
                               {"unmet_needs", &R::unmet_needs},
                               {"first_member", &R::first_member},
                               {"members", &R::members},
                               {"members_active", &R::members_active},
                               {"members_done", &R::members_done},
                               {"members_to_make", &R::members_to_make},
                               {"members_to_stop", &R::members_to_stop},
                               {"member_output_bytes", &R::member_output_bytes},
                               {"due", &R::due},
                               {"due_at", &R::due_at},
                               {"wait_key", &R::wait_key},
                               {"waiting", &R::waiting},
                               {"question", &R::question},
                               {"left_files", &R::left_files},
                               {"child", &R::child},
                               {"child_id", &R::child_id},
                               {"next_step", &R::next_step},
                               {"finishes_run", &R::finishes_run},
                               {"left_processes", &R::left_processes},
                               {"reused", &R::reused},
                               {"cached", &R::cached},
                               {"why_it_ran", &R::why_it_ran},
                               {"in_pool", &R::in_pool},
                               {"started_at", &R::started_at},
                               {"finished_at", &R::finished_at},
                               {"error_type", &R::error, &Failure::type},
                               {"error_message", &R::error, &Failure::message},
                               {"error_step", &R::error, &Failure::step},
                               {"output", &R::output, &GuardedJson::shown},
                               {"sealed_output", &R::output, &GuardedJson::sealed}});
  return table;
}

std::vector<StepKey> in_key_order(std::vector<StepKey> keys) {
  std::ranges::sort(keys);
  return keys;
}

}  // namespace

void insert_step(Database& db, StepRecord& step) {
  step_table().insert(db, step, is_set(step.key) ? std::optional(step.key) : std::nullopt);
}
StepKey newest_step(Database& db) {
  return db.one<StepKey>("SELECT max(key) FROM steps").value_or(StepKey{});
}

void update_step(Database& db, const StepRecord& step) { step_table().update(db, step); }
StepRecord get_step(Database& db, StepKey key) { return step_table().get(db, key); }

std::vector<StepKey> steps_of(Database& db, RunKey run) {
  return in_key_order(db.all<StepKey>("SELECT key FROM steps WHERE run = ?", run));
}

std::int64_t latest_visit(Database& db, RunKey run, std::size_t node) {
  return db
      .one<std::int64_t>(
          "SELECT visit FROM steps WHERE run = ? AND node = ? AND scope = 0 "
          "ORDER BY key DESC LIMIT 1",
          run, node)
      .value_or(0);
}

std::optional<StepKey> latest_success(Database& db, RunKey run, std::size_t node,
                                      std::optional<StepKey> scope) {
  if (scope) {
    return db.one<StepKey>(
        "SELECT key FROM steps WHERE run = ? AND node = ? AND scope = ? "
        "AND (phase = {step_succeeded} OR (kind = 'approval' AND output <> '')) "
        "ORDER BY key DESC LIMIT 1"_sql,
        run, node, scope);
  }
  return db.one<StepKey>(
      "SELECT key FROM steps WHERE run = ? AND node = ? AND NOT is_item "
      "AND (phase = {step_succeeded} OR (kind = 'approval' AND output <> '')) "
      "ORDER BY scope DESC, key DESC LIMIT 1"_sql,
      run, node);
}

std::optional<Phase> latest_phase(Database& db, RunKey run, std::size_t node, StepKey scope) {
  return db.one<Phase>(
      "SELECT phase FROM steps WHERE run = ? AND node = ? AND scope = ? ORDER BY key DESC LIMIT 1",
      run, node, scope);
}

std::optional<WallTime> time_of_success(Database& db, RunKey run, std::size_t node,
                                        const std::string& name) {
  return db.one<WallTime>(
      "SELECT finished_at FROM steps WHERE run = ? AND node = ? AND name = ? "
      "AND phase = {step_succeeded} ORDER BY finished_at DESC LIMIT 1"_sql,
      run, node, name);
}

std::optional<Phase> lowest_open_phase(Database& db, RunKey run) {
  return db.one<Phase>(
      "SELECT phase FROM steps INDEXED BY steps_open WHERE run = ? AND finished_at IS NULL "
      "ORDER BY phase LIMIT 1",
      run);
}

std::vector<StepKey> open_steps(Database& db, RunKey run, Phase phase) {
  return in_key_order(
      db.all<StepKey>("SELECT key FROM steps INDEXED BY steps_open WHERE run = ? AND finished_at "
                      "IS NULL AND phase = ?",
                      run, phase));
}

std::optional<StepKey> first_open_step(Database& db, RunKey run, Phase phase) {
  return db.one<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_open WHERE run = ? AND finished_at IS NULL "
      "AND phase = ? LIMIT 1",
      run, phase);
}

std::optional<StepKey> next_open_member(Database& db, RunKey run, StepKey group, StepKey from) {
  // Naming each phase lets the index go straight to the group in each.
  return db.one<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_open WHERE run = ? AND finished_at IS NULL "
      "AND phase IN ({steps_awaited}) AND parent = ? AND key >= ? ORDER BY key LIMIT 1"_sql,
      run, group, from);
}

bool all_members_skipped(Database& db, const StepRecord& group) {
  return group.members > 0 &&
         !db.one<int>(
             "SELECT 1 FROM steps WHERE key >= ?1 AND key < ?1 + ?2 AND phase <> ?3 LIMIT 1",
             group.first_member, group.members, Phase::kSkipped);
}

std::optional<StepKey> first_ready_member(Database& db, const StepRecord& group) {
  return db.one<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_open WHERE run = ? AND finished_at IS NULL "
      "AND phase = ? AND parent = ? ORDER BY key LIMIT 1",
      group.run, Phase::kReady, group.key);
}

std::optional<std::string> next_queued_org(Database& db, const std::string& org) {
  return db.one<std::string>(
      "SELECT org FROM steps INDEXED BY steps_queued WHERE phase = {step_queued} AND org > ? "
      "ORDER BY org LIMIT 1"_sql,
      org);
}

std::optional<QueuedStep> next_queued_step(Database& db, const std::string& org, RunKey root) {
  std::optional<QueuedStep> found;
  db.each(
      "SELECT root, key FROM steps INDEXED BY steps_queued WHERE phase = {step_queued} "
      "AND org = ? AND root > ? ORDER BY root, key LIMIT 1"_sql,
      [&](Query& row) { found = {row.read<RunKey>(), row.read<StepKey>()}; }, org, root);
  return found;
}

std::optional<Instant> next_step_timer(Database& db) {
  return db.one<Instant>("SELECT due FROM steps WHERE due IS NOT NULL ORDER BY due LIMIT 1");
}

std::vector<RunKey> roots_due(Database& db, Instant from, Instant to) {
  return db.all<RunKey>(
      "SELECT DISTINCT root FROM steps INDEXED BY steps_by_due WHERE due BETWEEN ? AND ?", from,
      to);
}

std::optional<StepKey> first_step_due(Database& db, RunKey root, Instant now) {
  return db.one<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_by_root_and_due WHERE root = ? AND due <= ? "
      "ORDER BY due LIMIT 1",
      root, now);
}

std::vector<StepRecord> decided_approvals(Database& db, RunKey run) {
  return step_table().all(db,
                          "INDEXED BY steps_decided WHERE run = ? AND kind = 'approval' "
                          "AND phase IN ({step_succeeded}, {step_failed}) ORDER BY key"_sql,
                          run);
}

std::vector<StepRecord> waiting_steps(Database& db, const std::string& org,
                                      std::optional<StepKey> before, std::size_t limit) {
  return step_table().all(db,
                          "INDEXED BY steps_waiting WHERE phase IN ({step_approval}, "
                          "{step_paused}) AND org = ? AND key < ? "
                          "ORDER BY key DESC LIMIT ?"_sql,
                          org, before.value_or(StepKey{std::numeric_limits<std::int64_t>::max()}),
                          limit);
}

std::vector<StepKey> steps_at_work(Database& db, const std::string& org, std::size_t limit) {
  return db.all<StepKey>(
      "SELECT key FROM steps INDEXED BY steps_open WHERE finished_at IS NULL "
      "AND phase NOT IN (?, ?, ?, ?, ?, ?) AND org = ? ORDER BY phase <> ?, key LIMIT ?",
      Phase::kChildActive, Phase::kChildApproval, Phase::kChildPaused, Phase::kGroup, Phase::kReady,
      Phase::kBlocked, org, Phase::kRunning, limit);
}

void add_needed_run(Database& db, const StepRecord& step, const Blob& what) {
  db.execute("INSERT OR REPLACE INTO needed_runs (step, root, what, child) VALUES (?, ?, ?, ?)",
             step.key, step.root, what, step.child);
}

std::optional<RunKey> find_needed_run(Database& db, RunKey root, const Blob& what) {
  return db.one<RunKey>(
      "SELECT child FROM needed_runs WHERE root = ? AND what = ? ORDER BY child DESC LIMIT 1", root,
      what);
}

std::vector<StepKey> steps_needing(Database& db, RunKey child) {
  return db.all<StepKey>("SELECT step FROM needed_runs WHERE child = ?", child);
}

}  // namespace flow::store
