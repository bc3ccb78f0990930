#pragma once

#include <optional>
#include <string>

#include "daemon/store/records.hpp"

// Finding the run that a request names.
namespace flow {

class Database;

/// By id, unique prefix or `last`, and only in the organization. Throws Error.
RunRecord find_run_named(Database& db, const std::string& org, const std::string& name);

/// The same, but `last` is only a run that was started from the command line in `checkout`: what
/// someone else or a trigger started a moment ago is not the run that the caller has in mind.
RunRecord find_run_to_change(Database& db, const std::string& org, const std::string& name,
                             const std::optional<std::string>& checkout = std::nullopt);

/// Throws Error for a request that is no run.
void require_run(const RunRecord& run);

}  // namespace flow
