#pragma once

#include <string>

#include "daemon/engine/steps/step.hpp"

// A run's way through its top-level steps, then `finally`, to its outcome.
namespace flow {

void begin_run(Transaction& tx, RunRecord& run);
void mark_run_started(Transaction& tx, RunRecord& run);
void top_level_step_ended(Transaction& tx, const ActiveStep& step);

/// `step finish`: nothing new starts, and what is under way runs to its end.
void finish_run_early(Transaction& tx, RunRecord& run);

void cancel_run(Transaction& tx, RunRecord& run, CancelLevel level);
/// A user's cancel. Unless it says, it is graceful the first time and forced after that.
void request_cancel(Transaction& tx, RunRecord& run, std::optional<bool> force = std::nullopt);

/// Tells whoever looks at the run. Past a few pages of them, it is dropped.
void add_notice(Transaction& tx, RunRecord& run, const std::string& line);

/// A message without the run's secrets.
std::string masked_for(Transaction& tx, const RunRecord& run, std::string message);

/// For a cause outside the steps that are at work, which are cancelled. `finally` still runs.
void fail_run(Transaction& tx, RunRecord& run, Failure error);

}  // namespace flow
