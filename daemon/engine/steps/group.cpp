#include "daemon/engine/steps/group.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "daemon/engine/runs/added_masks.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/store/steps.hpp"

namespace flow {
namespace {

constexpr std::int64_t kMaxGroupOutputBytes = std::int64_t{64} << 20;

bool has_room(const ActiveStep& group) {
  const std::int64_t cap = group.is_for_each()
                               ? items_at_once(group.spec)
                               : std::get<ParallelAction>(group.spec.action).max_parallel;
  return cap == 0 || group.row.members_active < cap;
}

bool fails_fast(const ActiveStep& group) {
  return group.is_for_each() ? group.spec.for_each.value_or(ForEach{}).fail_fast
                             : std::get<ParallelAction>(group.spec.action).fail_fast;
}

bool keeps_going(const ActiveStep& group) {
  return group.is_for_each() ? group.spec.for_each.value_or(ForEach{}).keep_going
                             : std::get<ParallelAction>(group.spec.action).keep_going;
}

void end_group(Transaction& tx, const ActiveStep& group) {
  if (std::holds_alternative<ChildAction>(group.spec.action)) mask_values_of_items(tx, group.run);
  if (group.row.error) return end_step(tx, group, Phase::kFailed);
  if (group.row.cancel_level != CancelLevel::kNone) return end_step(tx, group, Phase::kCancelled);
  if (group.row.member_output_bytes > kMaxGroupOutputBytes) {
    return fail_step(tx, group, failure::kStepOutput,
                     fmt::format("The outputs of step '{}' are larger than 64 MiB in all: write "
                                 "to files, and output their paths",
                                 group.row.name));
  }
  if (group.is_for_each() && store::all_members_skipped(tx.db, group.row)) {
    return end_step(tx, group, Phase::kSkipped);
  }
  if (group.row.members == 0) group.row.output = {group.is_for_each() ? "[]" : "{}"};
  end_step(tx, group, Phase::kSucceeded);
}

void advance_later(Transaction& tx, const ActiveStep& group) {
  tx.save(group.row);
  tx.defer({Task::Kind::kAdvanceGroup, group.run.key, group.row.key});
}

void make_member(Transaction& tx, const ActiveStep& group, std::int64_t index) {
  const auto position = static_cast<std::size_t>(index);
  StepRecord member =
      group.is_for_each() ? new_item(tx, group, position) : new_branch(group, position);
  member.key = group.row.member(position);
  member.parent = group.row.key;
  tx.insert(member);
}

/// A pause that timed out fails the run, so nothing beside it may keep the run waiting.
bool is_fatal(const Failure& error) { return error.type == failure::kPauseTimeout; }

void member_failed(Transaction& tx, const ActiveStep& group, const Failure& error) {
  if (group.row.error && (!is_fatal(error) || is_fatal(group.row.error))) return;
  group.row.error = error;
  if (is_fatal(error) || !keeps_going(group)) stop_group(tx, group);
}

void stop_member(Transaction& tx, const ActiveStep& group, const ActiveStep& member) {
  const Phase phase = member.row.phase;
  const bool never_had_a_worker =
      (phase == Phase::kQueued || phase == Phase::kHeld || phase == Phase::kAwaitingPlace) &&
      !is_set(member.row.attempt);
  const bool unstarted = phase == Phase::kReady || phase == Phase::kBlocked || never_had_a_worker;
  if (unstarted && (group.row.error || group.run.finishing))
    return end_step(tx, member, Phase::kSkipped);

  const bool cancels = group.row.error && (is_fatal(group.row.error) || fails_fast(group));
  const CancelLevel level =
      std::max(group.row.cancel_level, cancels ? CancelLevel::kGraceful : CancelLevel::kNone);
  if (level > member.row.cancel_level) return cancel_step(tx, member, level);
  if (phase == Phase::kGroup && group.run.finishing) stop_group(tx, member);
}

void stop_next_member(Transaction& tx, const ActiveStep& group) {
  const std::int64_t end = number_of(group.row.first_member) + group.row.members;
  const auto next = store::next_open_member(tx.db, group.run.key, group.row.key,
                                            StepKey{end - group.row.members_to_stop});
  group.row.members_to_stop = next ? end - number_of(*next) - 1 : 0;
  if (next) stop_member(tx, group, active_step(tx, *next));
}

/// False where none may start now.
bool start_next_member(Transaction& tx, const ActiveStep& group) {
  if (!has_room(group) || group.run.finishing) return false;
  const auto ready = store::first_ready_member(tx.db, group.row);
  if (!ready) return false;
  group.row.members_active += 1;
  const ActiveStep member = active_step(tx, *ready);
  start_step(tx, member);
  // One that fails as it starts, or holds one that does, stops the rest before its end is told.
  if (member.row.error && !member.spec.continue_on_error)
    member_failed(tx, group, member.row.error);
  return true;
}

}  // namespace

void begin_group(Transaction& tx, const ActiveStep& group, std::size_t members) {
  // `step finish` came while this group's `if` ran.
  if (group.run.finishing) return end_step(tx, group, Phase::kSkipped);
  check_fan_out(tx, group, members);
  group.row.members = static_cast<std::int64_t>(members);
  if (members > 0) {
    group.row.first_member = StepKey{number_of(store::newest_step(tx.db)) + 1};
    group.row.members_to_make = group.row.members - 1;
    make_member(tx, group, group.row.members - 1);
  }
  group.row.phase = Phase::kGroup;
  advance_group(tx, group);
}

void advance_group(Transaction& tx, const ActiveStep& group) {
  StepRecord& row = group.row;
  if (has_ended(row.phase)) return;
  invariant(row.members_active >= 0 && row.members_active + row.members_done <= row.members,
            "a group counts each member once");
  if (row.members_done == row.members) return end_group(tx, group);
  do {
    if (row.members_to_make > 0) {
      make_member(tx, group, row.members - 1 - row.members_to_make--);
    } else if (row.members_to_stop > 0) {
      stop_next_member(tx, group);
    } else if (!start_next_member(tx, group)) {
      tx.state.values.forget_items(group.run.id, row.key);
      return tx.save(row);
    }
  } while (tx.slice_lasts());
  advance_later(tx, group);
}

void member_ended(Transaction& tx, const ActiveStep& group, const ActiveStep& member) {
  group.row.members_done += 1;
  if (member.row.started_at) group.row.members_active -= 1;
  if (member.row.phase == Phase::kSucceeded) {
    mark_run_started(tx, group.run);
    group.row.member_output_bytes +=
        std::ssize(member.row.output.shown) + member.row.member_output_bytes;
  }
  if (has_failed_hard(member)) member_failed(tx, group, member.row.error);
  if (!group.is_for_each()) unblock_dependents(tx, group, member);
  // Another member may have failed at the same moment, and be told of only after this one.
  advance_later(tx, group);
}

void stop_group(Transaction& tx, const ActiveStep& group) {
  StepRecord& row = group.row;
  row.members_to_stop = row.members;
  while (row.members_to_make == 0 && row.members_to_stop > 0 && tx.slice_lasts()) {
    stop_next_member(tx, group);
  }
  row.members_to_stop > 0 ? advance_later(tx, group) : tx.save(row);
}

}  // namespace flow
