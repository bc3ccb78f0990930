#pragma once

#include <span>
#include <string>

#include "daemon/store/records.hpp"
#include "shared/protocol/run.hpp"

// Runs, steps and attempts as the API shows them.
namespace flow {

class Database;
class Vault;

/// By id, unique prefix or `last`, and only in the organization. Throws Error.
RunRecord find_run_named(Database& db, const std::string& org, const std::string& name);

/// The same, but `last` is only a run that was started from the command line in `checkout`: what
/// someone else or a trigger started a moment ago is not the run that the caller has in mind.
RunRecord find_run_to_change(Database& db, const std::string& org, const std::string& name,
                             const std::optional<std::string>& checkout = std::nullopt);

/// Throws Error for a request that is no run.
void require_run(const RunRecord& run);

/// The run that it is a retry of, at any remove, or else itself.
RunId first_of_retries(Database& db, const RunRecord& run);

/// Without input, output and steps.
RunView run_summary(const RunRecord& run);
/// With a `vault`, the arguments of an `exec` are shown.
RunView run_without_steps(Database& db, const RunRecord& run, const Vault* vault = nullptr);

/// Without output. The attempts of an `if` are left out. A whole run's steps have only the columns
/// that store/step_pages.cpp lists.
StepView step_view(const RunId& run, const StepRecord& step,
                   std::span<const AttemptRecord> attempts);
AttemptView attempt_view(const AttemptRecord& attempt);

/// Of a longer item, only the start of its JSON is shown.
inline constexpr std::size_t kLongestReadItem = 512;

/// As "db=pg, py=3.11". Empty for a step that is no item.
std::string item_in_short(const StepRecord& step);

}  // namespace flow
