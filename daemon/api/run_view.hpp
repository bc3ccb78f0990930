#pragma once

#include <span>
#include <string>

#include "daemon/store/records.hpp"
#include "shared/protocol/run.hpp"

// Runs, steps and attempts as the API shows them.
namespace flow {

class Database;
class Vault;

/// Without input, output and steps.
RunView run_summary(const RunRecord& run);
/// With a `vault`, the arguments of an `exec` are shown.
RunView run_without_steps(Database& db, const RunRecord& run, const Vault* vault = nullptr);

/// Without output. The attempts of an `if` are left out. A whole run's steps have only the columns
/// that store/step_pages.cpp lists.
StepView step_view(const RunId& run, const StepRecord& step,
                   std::span<const AttemptRecord> attempts);
AttemptView attempt_view(const AttemptRecord& attempt);

/// As "db=pg, py=3.11". Empty for a step that is no item.
std::string item_in_short(const StepRecord& step);

}  // namespace flow
