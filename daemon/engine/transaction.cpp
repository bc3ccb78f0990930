#include "daemon/engine/transaction.hpp"

#include <stdexcept>
#include "daemon/engine/admission/pools.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/tasks.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

template <typename Map, typename Load>
typename Map::mapped_type& load_once(Map& map, const typename Map::key_type& key, Load load) {
  const auto known = map.find(key);
  return known != map.end() ? known->second : map.emplace(key, load()).first->second;
}

std::shared_ptr<const RunContext> remember_context(EngineState& state, const RunId& run,
                                                   RunContext context) {
  constexpr std::size_t kUsualEnvironmentBytes = 8192;
  const std::size_t weight = kUsualEnvironmentBytes + context.input.text().size();
  return state.contexts.put(run, std::make_shared<RunContext>(std::move(context)), weight);
}

}  // namespace

void invariant(bool holds, const char* what) {
  if (!holds) throw std::logic_error(std::string("it does not hold that ") + what);
}

Transaction::Transaction(EngineState& kept, Moment moment, std::int64_t slice)
    : state(kept),
      db(kept.db),
      vault(kept.vault),
      now(moment),
      streak{moment.wall},
      slice_end_(db.work_done() + slice) {}

void Transaction::log(std::string event, const Json& fields) {
  after_commit(effect::Log{std::move(event), fields});
}

RunRecord& Transaction::run(RunKey key) {
  return load_once(runs_, key, [&] { return store::get_run(db, key); });
}

const RunRecord& Transaction::root_of(const RunRecord& descendant) {
  const RunRecord* root = &run(descendant.key);
  while (is_set(root->parent)) root = &run(root->parent);
  return *root;
}

StepRecord& Transaction::step(StepKey key) {
  return load_once(steps_, key, [&] { return store::get_step(db, key); });
}

const Flow& Transaction::definition(VersionKey version) {
  return *load_once(definitions_, version, [&] { return state.catalog.load(db, version); });
}

const RunContext& Transaction::context(const RunRecord& run) {
  return *load_once(contexts_, run.key, [&] {
    const auto known = state.contexts.find(run.id);
    return known ? known
                 : remember_context(state, run.id,
                                    RunContext::load(db, vault, state.values, run.key));
  });
}

void Transaction::mask_secrets_of(const GuardedJson& value, const RunRecord& run) {
  also_mask(secrets_in(vault, value), run);
}

void Transaction::also_mask(const std::vector<std::string>& values, const RunRecord& run) {
  if (values.empty()) return;
  RunContext widened = context(run);
  if (!widened.also_mask(values)) return;
  store::put_run_environment(db, run.key, widened.seal(vault));
  replaced_contexts_.push_back(
      std::exchange(contexts_[run.key], remember_context(state, run.id, std::move(widened))));
}

RunRecord& Transaction::adopt(RunRecord run, RunContext context) {
  const RunKey key = run.key;
  contexts_[key] = remember_context(state, run.id, std::move(context));
  RunRecord& kept = runs_[key] = std::move(run);
  change_of(key).run_changed = true;
  return kept;
}

void Transaction::insert(StepRecord& step) {
  step.root = root_of(run(step.run)).key;
  store::insert_step(db, step);
  note(step);
}

void Transaction::save(const RunRecord& run) {
  unwritten_.insert(run.key);
  unsettled_.insert(run.key);
  RunChange& change = change_of(run.key);
  change.run_changed = true;
  change.ended = has_ended(run.status);
}

void Transaction::save(const StepRecord& step) {
  invariant(has_ended(step.phase) == step.finished_at.has_value(),
            "just the steps that have ended have an end time");
  store::update_step(db, step);
  note(step);
}

void Transaction::note(const StepRecord& step) {
  unsettled_.insert(step.run);
  change_of(step.run).steps.insert(step.key);
}

void Transaction::note_log_growth(const StepRecord& step) {
  change_of(step.run).grown_logs.insert(step.key);
}

RunChange& Transaction::change_of(RunKey key) {
  return load_once(changes_, key, [&] {
    RunChange change{.id = run(key).id, .org = run(key).org};
    for (RunKey next = key; is_set(next); next = run(next).parent) change.lineage.push_back(next);
    return change;
  });
}

void Transaction::flush(const RunRecord& run) {
  if (unwritten_.erase(run.key) > 0) store::update_run(db, run);
}

bool Transaction::slice_lasts() const { return db.work_done() < slice_end_; }

void Transaction::spend_on(const JsonText& value) {
  slice_end_ -= std::ssize(value.text()) / kBytesInUnitOfWork;
}

void Transaction::defer(const Task& task) {
  if (store::has_backlog(db, root_of(run(task.run)).key)) return store_task(task);
  tasks_.push_back(task);
  ++times_deferred_[task];
}

void Transaction::store_task(const Task& task) {
  const RunKey root = root_of(run(task.run)).key;
  store::add_to_backlog(db, root, task);
  effects.backlogs.try_emplace(root);
}

void Transaction::do_tasks() {
  for (; !tasks_.empty(); tasks_.pop_front()) {
    const Task task = tasks_.front();
    // As in the backlog, a task that is deferred again moves to the end.
    if (--times_deferred_[task] > 0) continue;
    slice_lasts() ? do_task(*this, task) : store_task(task);
  }
}

void Transaction::settle() {
  for (do_tasks(); !unsettled_.empty(); do_tasks()) {
    // The newest first: a child's status is part of its parent's.
    RunRecord& newest = run(*unsettled_.rbegin());
    settle_run(*this, newest);
    unsettled_.erase(newest.key);
    flush(newest);
  }
}

Effects Transaction::finish() {
  for (settle(); !freed_pools.empty(); settle())
    give_out_places(*this, freed_pools.extract(freed_pools.begin()).value());
  for (auto& [key, change] : changes_) effects.changes.push_back(std::move(change));
  for (auto& [root, its_streak] : effects.backlogs) its_streak = streak;
  return std::move(effects);
}

}  // namespace flow
