#include "daemon/api/stream_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/api/run_view.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/step_pages.hpp"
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

bool StreamCursor::note_all(Database& db) {
  const RunRecord root = store::get_run(db, run_);
  std::vector<RunKey> tree = store::descendants(db, root);
  tree.push_back(run_);
  for (const RunKey run : tree) {
    runs_.insert(run);
    for (const StepKey step : store::steps_of(db, run)) steps_.insert(step);
  }
  changed_ = grown_logs_ = steps_;
  return has_ended(root.status);
}

void StreamCursor::note(const Unseen& unseen) {
  for (const auto& [run, id] : unseen.runs) runs_.insert(run);
  changed_ = grown_logs_ = {};
  for (const StepKey step : unseen.steps) {
    steps_.insert(step);
    changed_.insert(step);
  }
  for (const StepKey step : unseen.grown_logs) {
    steps_.insert(step);
    grown_logs_.insert(step);
  }
}

StreamUpdate StreamCursor::read_page(Database& db) {
  constexpr std::int64_t kWorkInPage = 2000;
  const std::int64_t most_work = db.work_done() + kWorkInPage;
  StreamUpdate pass;
  const auto add_next_run = [&] {
    const RunRecord& run = pass.runs.emplace_back(store::get_run(db, runs_.take_first()));
    if (run.key == run_)
      owners_.try_emplace(run_, run.id, run.label, run.concurrent, run.parent_step);
  };
  if (runs_.contains(run_)) add_next_run();  // It is older than its children.
  while (has_more() && db.work_done() < most_work) {
    has_more_steps() ? add_next_step(db, pass) : add_next_run();
  }
  put_in_order(pass.items);
  std::erase_if(owners_, [&](const auto& owner) { return owner.first != run_; });
  return pass;
}

const StreamCursor::Owner& StreamCursor::owner_of(Database& db, RunKey run) {
  if (const auto known = owners_.find(run); known != owners_.end()) return known->second;
  const RunRecord row = store::get_run(db, run);
  return owners_.try_emplace(run, row.id, row.label, row.concurrent, row.parent_step).first->second;
}

void StreamCursor::add_next_step(Database& db, StreamUpdate& pass) {
  const bool group_is_due =
      !ended_groups_.empty() && (steps_.empty() || ended_groups_.begin()->first < steps_.first());
  const StepKey key =
      group_is_due ? ended_groups_.extract(ended_groups_.begin()).mapped() : steps_.take_first();
  if (ended_.contains(key)) return;
  StreamedStep found{store::get_step(db, key)};
  const Owner& owner = owner_of(db, found.row.run);
  // Neither is sent whole, and an assignment would keep their memory.
  std::ignore = std::exchange(found.row.output, {});
  found.row.item = {std::exchange(found.row.item, {}).shown.substr(0, store::kLongestReadItem + 1)};
  found.run_id = owner.id;
  found.label = owner.label.substr(owners_.at(run_).label.size()) + found.row.name;
  // A child that is asked for by itself writes beside nothing else.
  found.concurrent = is_set(found.row.parent) || (owner.concurrent && found.row.run != run_);
  found.log_has_grown = grown_logs_.contains(key);
  if (!selects(found, owner)) return;
  if (has_ended(found.row.phase) && found.row.members > 0 && !group_is_due) {
    ended_groups_[found.row.member(static_cast<std::size_t>(found.row.members) - 1)] = key;
  } else {
    add_step(db, std::move(found), pass);
  }
}

void StreamCursor::add_step(Database& db, StreamedStep found, StreamUpdate& pass) {
  const StepKey key = found.row.key;
  const auto closed = closed_.find(key);
  const AttemptKey sent = closed == closed_.end() ? AttemptKey{} : closed->second;
  if (is_set(found.row.attempt)) found.attempts = store::attempts_of(db, key, sent);

  const StreamedStep& step = pass.steps.emplace_back(std::move(found));
  for (const AttemptRecord& attempt : step.attempts) {
    if (attempt.status != AttemptStatus::kRunning) closed_[key] = attempt.key;
    if (attempt.key != sent && attempt.executor) pass.items.push_back({&step, &attempt});
  }
  const bool ended = has_ended(step.row.phase);
  if (changed_.contains(key) || ended) pass.items.push_back({&step, nullptr});
  if (!ended) return;
  ended_.insert(key);
  closed_.erase(key);
}

bool names_step(const std::string& wanted, const std::string& name, const std::string& label) {
  return label == wanted || name == wanted || name.starts_with(wanted + '[');
}

bool StreamCursor::selects(const StreamedStep& step, const Owner& owner) {
  if (!only_step_) return true;
  const bool selected = names_step(*only_step_, step.row.name, step.label) ||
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
