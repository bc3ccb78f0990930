#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/flows/catalog.hpp"
#include "daemon/store/flows.hpp"

// An edit of `name` or `project` makes another flow of a file. What was set up for the old flow,
// its triggers and pinned limits, must not be left behind. Everything here throws Error.
namespace flow {

class Transaction;

/// For `apply`: `flow` replaces those that were applied from its file under another name. Gives the
/// version that was applied of the flow it replaces.
std::optional<VersionKey> take_over_renamed(Transaction& tx, FlowRecord& flow,
                                            const ParsedFile& file, bool force,
                                            std::vector<std::string>& notices);

/// For a run, which takes over nothing, and so would escape the old flow's pinned limits.
void require_no_pin_left_behind(Transaction& tx, const FlowRecord& flow, const ParsedFile& file);

}  // namespace flow
