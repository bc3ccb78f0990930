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

}  // namespace flow
