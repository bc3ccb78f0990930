#pragma once

#include <optional>

#include "daemon/engine/runs/create_run.hpp"
#include "daemon/store/reusable.hpp"

// How a retry takes over the successes of the run before it.
namespace flow {

/// For a run that has just been inserted. Throws Error where `from` names no step.
void offer_successes(Transaction& tx, const RunRecord& run, const Predecessor& predecessor);

/// What the earlier run has for a step that is about to start.
std::optional<ReusableStep> take_earlier_result(Transaction& tx, const ActiveStep& step);

}  // namespace flow
