#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/steps/step.hpp"

// A `flow` step. Each of its attempts is one child run.
namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const ChildAction& action);

bool waits_for_child(const StepRecord& step);
/// That of a step whose child has not ended.
Phase phase_awaiting(const RunRecord& child);
/// The child's status has changed.
void child_changed(Transaction& tx, const RunRecord& child);
void cancel_child(Transaction& tx, const ActiveStep& step, CancelLevel level);
void time_out_child(Transaction& tx, const ActiveStep& step);

/// One for each child with run limits, which say nothing about children.
std::vector<std::string> child_limit_notices(Transaction& tx, const Target& parent);

/// An extension that has a say in what `flow` steps start, as a test does.
class ChildChooser : public Extension {
 public:
  /// Nothing leaves it to the flow that the step names. An Error fails the step.
  virtual std::optional<Target> child_instead(Transaction& tx, const ActiveStep& step) = 0;
};

}  // namespace flow
