#pragma once

#include <string>

#include "daemon/store/records.hpp"
#include "shared/base/json_fwd.hpp"

// Runs, steps and attempts as the API shows them. Nothing here unseals a value.
namespace flow {

class Catalog;
class Database;

/// By id, unique prefix or `last`, and only in the organization. Throws Error.
RunRecord find_run_named(Database& db, const std::string& org, const std::string& name);

/// Without input, output and steps.
Json run_summary(const RunRecord& run);
Json run_without_steps(Database& db, const RunRecord& run);
Json run_json(Database& db, Catalog& catalog, const RunRecord& run);

/// Without output, and with no attempts yet in its list.
Json step_summary(const RunId& run, const StepRecord& step);
Json attempt_json(const AttemptRecord& attempt);

}  // namespace flow
