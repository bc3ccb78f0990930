#pragma once

#include <string>
#include <vector>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/runs/run_options.hpp"

namespace flow {

class Transaction;

/// Checks the options against the flow, and fills in `left_out`. An approval that stands before a
/// chosen step is never left out. Gives notices for the run. Throws Error.
std::vector<std::string> fit_options(Transaction& tx, const Target& target, RunOptions& options);

/// Throws an Error that offers the nearest name.
const Step& step_named(const Flow& definition, const std::string& name);

}  // namespace flow
