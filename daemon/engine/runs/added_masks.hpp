#pragma once

#include <string>
#include <vector>

#include "daemon/store/records.hpp"

// The values that steps have asked to have masked, with `::add-mask::`. Such a value may be in a
// file, where the steps of a parent run or of a retry find it. Everything here throws Error.
namespace flow {

class Transaction;

/// Masks them in the run and in those above it, and keeps them with the top run for its retries.
void add_masks(Transaction& tx, const RunRecord& run, const std::vector<std::string>& values);

/// Of a top run and all below it.
std::vector<std::string> added_masks(Transaction& tx, RunKey run);

}  // namespace flow
