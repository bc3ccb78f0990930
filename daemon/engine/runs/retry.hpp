#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/reusable.hpp"
#include "daemon/store/runs.hpp"

// How a retry takes over those successes of the run before it that are still true.
namespace flow {

/// For a run that is about to be inserted: what it may reuse. Marks it as a retry, and adds to its
/// notices what is reused and what has changed. Throws Error where `from` names no step.
std::vector<ReusableStep> plan_retry(Transaction& tx, RunRecord& run, const RunContext& context,
                                     const RunData& data, const Predecessor& predecessor);

/// What the earlier run has for a step that is about to start.
std::optional<ReusableStep> take_earlier_result(Transaction& tx, const ActiveStep& step);

/// The run that it retries, the one that that retried, and so on, as far as they still exist.
std::vector<RunRecord> runs_retried_by(Database& db, const RunRecord& run);
/// The run that it is a retry of, at any remove, or else itself.
RunId first_of_retries(Database& db, const RunRecord& run);

/// For RunData::variables, so that a retry can say which differ without their being kept.
std::string fingerprint_variables(Transaction& tx, const RunRecord& run, const RunContext& context);

/// Adds those of $NAME, ${NAME} and ${{ env.NAME }}.
void find_variable_names(std::string_view text, std::set<std::string>& names);

}  // namespace flow
