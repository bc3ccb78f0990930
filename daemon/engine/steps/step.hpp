#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/failure.hpp"
#include "daemon/engine/transaction.hpp"

// What all kinds of step share. Each kind's own transitions are in steps/.
namespace flow {

/// A step's row, with all that its transitions need.
struct ActiveStep {
  RunRecord& run;
  const Flow& flow;
  const Step& spec;
  StepRecord& row;

  /// The row that stands for a whole `for_each`, not for one of its items.
  [[nodiscard]] bool is_for_each() const {
    return spec.for_each && !row.is_item && !row.is_server();
  }
  [[nodiscard]] bool awaits_condition() const { return spec.condition && !row.condition_passed; }
};

ActiveStep active_step(Transaction& tx, StepKey key);

/// The API's name for what a step does: "run", "parallel", ...
std::string kind_of(const Step& spec, bool is_item);

/// A row that is yet to be inserted.
StepRecord new_step(const RunRecord& run, const Step& spec, std::int64_t visit);

/// The step and the groups around it, innermost first. A `for_each` shows as its item.
std::vector<const StepRecord*> levels_of(Transaction& tx, const StepRecord& step);
const StepRecord* nearest_item(Transaction& tx, const StepRecord& step);

/// The first of the step and the groups around it that `states` a setting, if any does.
template <typename States>
const Step* stating(const Step& spec, States states) {
  const Step* level = &spec;
  while (level != nullptr && !states(*level)) level = level->group;
  return level;
}

/// A setting of the step, or of the nearest group that has it, or else `otherwise`.
template <typename Get, typename Value>
Value inherited(const Step& spec, Get get, Value otherwise) {
  const Step* level = stating(spec, [&](const Step& step) { return bool(std::invoke(get, step)); });
  // NOLINTNEXTLINE(bugprone-optional-value-conversion): only some Values are optional.
  return level != nullptr ? Value(*std::invoke(get, *level)) : std::move(otherwise);
}

void start_step(Transaction& tx, const ActiveStep& step);
/// Does the step's next part: its `if`, its action, or another attempt at either.
void continue_step(Transaction& tx, const ActiveStep& step);

/// Saves the step as waiting in `phase`, with a timer where `timer` is not zero.
void enter_phase(Transaction& tx, const ActiveStep& step, Phase phase, Duration timer = {});

void succeed_step(Transaction& tx, const ActiveStep& step, const JsonText& output);
/// With an output that a child or an earlier run made.
void succeed_with_foreign_output(Transaction& tx, const ActiveStep& step,
                                 const GuardedJson& output);
void fail_step(Transaction& tx, const ActiveStep& step, const char* type, std::string message);
void end_step(Transaction& tx, const ActiveStep& step, Phase ending);
/// Follows `end_step`, as a task.
void tell_of_end(Transaction& tx, const ActiveStep& step);

/// Ends it without telling its group or run.
void record_step_end(Transaction& tx, StepRecord& row, Phase ending);

/// Runs `work`, and fails the step with what Error it throws: no retry would mend that.
void fail_step_on_error(Transaction& tx, const ActiveStep& step, const std::function<void()>& work);

/// Whether its failure stops what is around it.
bool has_failed_hard(const ActiveStep& step);

void cancel_step(Transaction& tx, const ActiveStep& step, CancelLevel level);

/// Whether its time is up. A timer may wait for its run's slice, but no answer may overtake it.
bool is_due(const Transaction& tx, const StepRecord& step);
void fire_step_timer(Transaction& tx, const ActiveStep& step);

}  // namespace flow
