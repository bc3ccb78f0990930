#pragma once

#include <optional>
#include <string_view>

#include "daemon/store/records.hpp"

namespace flow {

class Transaction;

/// PENDING, RUNNING, ...
std::string_view name_of(RunStatus status);
std::optional<RunStatus> run_status_named(std::string_view name);

/// The only place where a run's status changes: it follows from its steps and its sandbox.
void settle_run(Transaction& tx, RunRecord& run);

}  // namespace flow
