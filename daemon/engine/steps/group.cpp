#include "daemon/engine/steps/group.hpp"

#include <fmt/format.h>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/fan_out.hpp"
#include "daemon/engine/steps/for_each.hpp"
#include "daemon/engine/steps/parallel.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxGroupOutputBytes = std::size_t{64} << 20;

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

/// A list for `for_each`, and an object by name for `parallel`.
void succeed_with_outputs(Transaction& tx, const ActiveStep& group) {
  Json outputs = group.is_for_each() ? Json::array() : Json::object();
  std::size_t bytes = 0;
  bool all_skipped = group.row.members > 0;
  for (std::size_t position = 0; std::cmp_less(position, group.row.members); ++position) {
    const StepRecord member = store::get_step(tx.db, group.row.member(position));
    all_skipped = all_skipped && member.phase == Phase::kSkipped;
    bytes += member.output.shown.size();
    if (bytes > kMaxGroupOutputBytes) {
      return fail_step(tx, group, failure::kStepOutput,
                       fmt::format("The outputs of step '{}' are larger than 64 MiB in all: write "
                                   "to files, and output their paths",
                                   group.row.name));
    }
    Json& place = outputs.is_array() ? outputs.emplace_back()
                                     : outputs[group.flow.all_steps[member.node]->name];
    place = reveal(tx.vault, member.output);
  }
  if (all_skipped && group.is_for_each()) return end_step(tx, group, Phase::kSkipped);
  succeed_step(tx, group, outputs);
}

void end_group(Transaction& tx, const ActiveStep& group) {
  if (group.row.error) return end_step(tx, group, Phase::kFailed);
  if (group.row.cancel_level != CancelLevel::kNone) return end_step(tx, group, Phase::kCancelled);
  fail_step_on_error(tx, group, [&] { succeed_with_outputs(tx, group); });
}

void cancel_members(Transaction& tx, const ActiveStep& group, CancelLevel level) {
  for (const StepKey member : store::open_members(tx.db, group.run.key, group.row.key)) {
    cancel_step(tx, active_step(tx, member), level);
  }
}

void member_failed(Transaction& tx, const ActiveStep& group, const Failure& error) {
  // A pause that timed out fails the run, so nothing beside it may keep the run waiting.
  const bool fatal = error.type == failure::kPauseTimeout;
  if (group.row.error && (!fatal || group.row.error.type == error.type)) return;
  group.row.error = error;
  skip_unstarted_members(tx, group);
  if (fatal || fails_fast(group)) cancel_members(tx, group, CancelLevel::kGraceful);
}

void advance_group(Transaction& tx, const ActiveStep& group) {
  if (group.row.members_done == group.row.members) return end_group(tx, group);
  while (has_room(group)) {
    const auto ready = store::first_ready_member(tx.db, group.row);
    if (!ready) break;
    group.row.members_active += 1;
    const ActiveStep member = active_step(tx, *ready);
    start_step(tx, member);
    // One that fails as it starts, or holds one that does, stops the rest before its end is told.
    if (member.row.error && !member.spec.continue_on_error)
      member_failed(tx, group, member.row.error);
  }
  tx.save(group.row);
}

}  // namespace

void begin_group(Transaction& tx, const ActiveStep& group, std::size_t count,
                 const std::function<StepRecord(std::size_t)>& make) {
  // `step finish` came while this group's `if` ran.
  if (group.run.finishing) return end_step(tx, group, Phase::kSkipped);
  check_fan_out(tx, group, count);
  for (std::size_t position = 0; position < count; ++position) {
    StepRecord member = make(position);
    member.parent = group.row.key;
    tx.insert(member);
    if (position == 0) group.row.first_member = member.key;
  }
  group.row.members = static_cast<std::int64_t>(count);
  enter_phase(tx, group, Phase::kGroup);
  advance_group(tx, group);
}

void member_ended(Transaction& tx, const ActiveStep& group, const ActiveStep& member) {
  group.row.members_done += 1;
  if (member.row.started_at) group.row.members_active -= 1;
  if (has_failed_hard(member)) member_failed(tx, group, member.row.error);
  if (!group.is_for_each()) unblock_dependents(tx, group, member.spec);
  // Another member may have failed at the same moment, and be told of only after this one.
  tx.defer([&tx, group] {
    if (!has_ended(group.row.phase)) advance_group(tx, group);
  });
}

void skip_unstarted_members(Transaction& tx, const ActiveStep& group) {
  for (const StepKey key : store::open_members(tx.db, group.run.key, group.row.key)) {
    const ActiveStep member = active_step(tx, key);
    const Phase phase = member.row.phase;
    const bool never_had_a_worker =
        (phase == Phase::kQueued || phase == Phase::kHeld) && !is_set(member.row.attempt);
    if (phase == Phase::kReady || phase == Phase::kBlocked || never_had_a_worker) {
      end_step(tx, member, Phase::kSkipped);
    }
  }
}

void cancel_group(Transaction& tx, const ActiveStep& group) {
  tx.save(group.row);
  cancel_members(tx, group, group.row.cancel_level);
}

}  // namespace flow
