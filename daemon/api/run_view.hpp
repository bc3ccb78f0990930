#pragma once

#include <string>

#include "daemon/store/records.hpp"
#include "shared/base/json_fwd.hpp"

// Runs, steps and attempts as the API shows them.
namespace flow {

class Catalog;
class Database;
class Vault;

/// By id, unique prefix or `last`, and only in the organization. Throws Error.
RunRecord find_run_named(Database& db, const std::string& org, const std::string& name);

/// The same, but `last` is only a run that was started from the command line in `checkout`: what
/// someone else or a trigger started a moment ago is not the run that the caller has in mind.
RunRecord find_run_to_change(Database& db, const std::string& org, const std::string& name,
                             const std::optional<std::string>& checkout = std::nullopt);

/// Without input, output and steps.
Json run_summary(const RunRecord& run);
/// With a `vault`, the arguments of an `exec` are shown.
Json run_without_steps(Database& db, const RunRecord& run, const Vault* vault = nullptr);
Json run_json(Database& db, Catalog& catalog, const RunRecord& run, const Vault* vault = nullptr);

/// Without output, and with no attempts yet in its list.
Json step_summary(const RunId& run, const StepRecord& step);
Json attempt_json(const AttemptRecord& attempt);

}  // namespace flow
