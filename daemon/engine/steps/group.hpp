#pragma once

#include "daemon/engine/steps/step.hpp"

// What `parallel` and `for_each` share: members that run at once, up to a cap.
namespace flow {

void begin_group(Transaction& tx, const ActiveStep& group, std::size_t members);

/// Makes, stops or starts members, or ends the group, as its row says is next. What does not fit in
/// the slice is deferred.
void advance_group(Transaction& tx, const ActiveStep& group);

void member_ended(Transaction& tx, const ActiveStep& group, const ActiveStep& member);

/// Brings its members in line with the group's failure or cancel, or the run's `step finish`.
void stop_group(Transaction& tx, const ActiveStep& group);

void begin_for_each(Transaction& tx, const ActiveStep& step);
StepRecord new_item(Transaction& tx, const ActiveStep& step, std::size_t position);
std::int64_t items_at_once(const Step& spec);

void begin_action(Transaction& tx, const ActiveStep& step, const ParallelAction& action);

StepRecord new_branch(const ActiveStep& step, std::size_t position);

/// After a member has ended in any way: after a hard failure, its group starts no more.
void unblock_dependents(Transaction& tx, const ActiveStep& group, const ActiveStep& ended);

/// Throws an Error where a group of `members` would pass a stated limit. It multiplies out what the
/// definition already shows, so that the refusal comes before the work and not after it.
void check_fan_out(Transaction& tx, const ActiveStep& group, std::size_t members);

}  // namespace flow
