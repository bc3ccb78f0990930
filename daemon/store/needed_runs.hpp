#pragma once

#include <optional>
#include <vector>

#include "daemon/store/records.hpp"

// The child runs that `needs` has started under a top run, and the steps that wait for each.
namespace flow {

class Database;

namespace store {

/// `what` stands for the flow and all that it is given.
void add_needed_run(Database& db, const StepRecord& step, const Blob& what);
/// The newest.
std::optional<RunKey> find_needed_run(Database& db, RunKey root, const Blob& what);
std::vector<StepKey> steps_needing(Database& db, RunKey child);

}  // namespace store
}  // namespace flow
