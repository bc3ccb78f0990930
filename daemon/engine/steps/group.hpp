#pragma once

#include <functional>

#include "daemon/engine/steps/step.hpp"

// What `parallel` and `for_each` share: members that run at once, up to a cap.
namespace flow {

/// Inserts `count` members, each made by `make(position)`, and starts those that may start.
void begin_group(Transaction& tx, const ActiveStep& group, std::size_t count,
                 const std::function<StepRecord(std::size_t)>& make);

void member_ended(Transaction& tx, const ActiveStep& group, const ActiveStep& member);
void skip_unstarted_members(Transaction& tx, const ActiveStep& group);
void cancel_group(Transaction& tx, const ActiveStep& group);

}  // namespace flow
