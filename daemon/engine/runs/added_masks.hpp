#pragma once

#include <string>
#include <vector>

#include "daemon/store/records.hpp"

// The values that steps have asked to have masked, with `::add-mask::`. Such a value may be in a
// file, where the steps of a parent run or of a retry find it. Everything here throws Error.
namespace flow {

class Transaction;

/// Masks them in the run and in those above it, and keeps them for retries. Those of a child that
/// is an item reach its parent only with `mask_values_of_items`. Or each item would inherit those
/// of all before it, at a cost that grows with their square.
void add_masks(Transaction& tx, const RunRecord& run, const std::vector<std::string>& values);
void mask_values_of_items(Transaction& tx, const RunRecord& run);

/// All that were added in the tree that the run is part of.
std::vector<std::string> masks_added_around(Transaction& tx, const RunRecord& run);

}  // namespace flow
