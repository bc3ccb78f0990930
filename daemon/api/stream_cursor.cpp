#include "daemon/api/stream_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

bool runs_commands(const StreamedStep& step) {
  return !step.attempts.empty() && step.attempts.back().executor &&
         !step.attempts.back().is_condition();
}

/// When a step that runs no command came to its present state. Steps that end together go in
/// the order in which they were made, but a group after its last member.
std::pair<WallTime, std::int64_t> turning_point(const StreamItem& item) {
  const StepRecord& row = item.step->row;
  const std::int64_t place = 2 * number_of(row.key);
  if (!row.finished_at) return {row.started_at.value_or(WallTime{}), place};
  const std::int64_t after_members = 2 * (number_of(row.first_member) + row.members) - 1;
  return {*row.finished_at, row.members > 0 ? after_members : place};
}

/// Attempts go by their keys, which is the order of cause and effect and keeps output in order
/// whatever the clock did. A step with commands follows its last; the others fit in by time.
void put_in_order(std::vector<StreamItem>& items) {
  const auto has_attempt_order = [](const StreamItem& item) {
    return item.attempt != nullptr || runs_commands(*item.step);
  };
  const auto attempt_of = [](const StreamItem& item) -> const AttemptRecord& {
    return item.attempt != nullptr ? *item.attempt : item.step->attempts.back();
  };
  std::vector<StreamItem> commands;
  std::vector<StreamItem> others;
  for (const StreamItem& item : items)
    (has_attempt_order(item) ? commands : others).push_back(item);
  std::ranges::stable_sort(commands, {},
                           [&](const StreamItem& item) { return attempt_of(item).key; });
  std::ranges::sort(others, {}, turning_point);
  items.clear();
  auto other = others.begin();
  for (const StreamItem& command : commands) {
    while (other != others.end() && command.attempt != nullptr &&
           turning_point(*other).first <= command.attempt->started_at &&
           other->step->row.key < command.step->row.key) {
      items.push_back(*other++);
    }
    items.push_back(command);
  }
  items.insert(items.end(), other, others.end());
}

}  // namespace

StreamUpdate StreamCursor::read_all(Database& db) {
  const RunRecord root = store::get_run(db, run_);
  Unseen all{.ended = has_ended(root.status)};
  all.runs[run_];
  for (const RunKey child : store::descendants(db, root)) all.runs[child];
  for (const auto& [run, id] : all.runs) {
    for (const StepKey step : store::steps_of(db, run)) all.steps.insert(step);
  }
  all.grown_logs = all.steps;
  return read(db, all);
}

StreamUpdate StreamCursor::read(Database& db, const Unseen& unseen) {
  StreamUpdate pass{.ended = unseen.ended};
  for (const auto& [key, id] : unseen.runs) {
    const RunRecord& run = pass.runs.emplace_back(store::get_run(db, key));
    owners_.try_emplace(key, Owner{run.id, run.label, run.concurrent, run.parent_step});
  }
  std::set<StepKey> steps = unseen.steps;
  steps.insert(unseen.grown_logs.begin(), unseen.grown_logs.end());
  for (const StepKey key : steps) add_step(db, key, unseen, pass);
  put_in_order(pass.items);
  return pass;
}

void StreamCursor::add_step(Database& db, StepKey key, const Unseen& unseen, StreamUpdate& pass) {
  Progress& progress = progress_[key];
  if (progress.ended) return;
  StreamedStep found{store::get_step(db, key)};
  const Owner& owner = owners_.at(found.row.run);
  found.row.output = {};
  found.run_id = owner.id;
  found.label = owner.label.substr(owners_.at(run_).label.size()) + found.row.name;
  // A child that is asked for by itself writes beside nothing else.
  found.concurrent = is_set(found.row.parent) || (owner.concurrent && found.row.run != run_);
  found.log_has_grown = unseen.grown_logs.contains(key);
  progress.ended = has_ended(found.row.phase);
  if (!selects(found, owner)) return;
  if (is_set(found.row.attempt)) found.attempts = store::attempts_of(db, key, progress.closed);

  const StreamedStep& step = pass.steps.emplace_back(std::move(found));
  const AttemptKey sent = progress.closed;
  for (const AttemptRecord& attempt : step.attempts) {
    if (attempt.status != AttemptStatus::kRunning) progress.closed = attempt.key;
    if (attempt.key != sent && attempt.executor) pass.items.push_back({&step, &attempt});
  }
  if (unseen.steps.contains(key) || progress.ended) pass.items.push_back({&step, nullptr});
}

bool StreamCursor::selects(const StreamedStep& step, const Owner& owner) {
  if (!only_step_) return true;
  const bool selected = step.label == *only_step_ || step.row.name == *only_step_ ||
                        step.row.name.starts_with(*only_step_ + '[') ||
                        selected_.contains(step.row.parent) ||
                        selected_.contains(owner.parent_step);
  if (selected) selected_.insert(step.row.key);
  return selected;
}

void StreamCursor::require_selected_step() const {
  if (!only_step_ || !selected_.empty()) return;
  throw not_found(fmt::format("Run {0} has not reached a step '{1}': `flowctl show {0}` lists them",
                              owners_.at(run_).id.text, *only_step_));
}

}  // namespace flow
