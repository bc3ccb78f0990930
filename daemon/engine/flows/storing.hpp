#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "shared/base/json_fwd.hpp"
#include "shared/protocol/caller.hpp"

// Storing flows and their versions. Everything here throws Error.
namespace flow {

class Transaction;
struct AppliedFlow;

/// A flow's file, which comes first, and its child files.
using ParsedFiles = std::vector<ParsedFile>;

/// `caller` supplies the baseline environment of the flows that are not applied.
Target store_files(Transaction& tx, const std::string& org, const ParsedFiles& files,
                   const std::optional<Caller>& caller);
/// For a retry. Whatever its name and place, the mended file becomes a version of `original`, so
/// that a copy cannot get around that flow's limits.
Target store_mended_files(Transaction& tx, const FlowRecord& original, ParsedFiles files,
                          const std::optional<Caller>& caller);
/// The file that `flowctl exec` made up, with `limits` laid over those last stated for its name.
Target store_exec_file(Transaction& tx, const std::string& org, ParsedFile file,
                       const Json& limits);

/// Stores the files and makes the first current. Gives the API's reply.
AppliedFlow apply_files(Transaction& tx, const std::string& org, const ParsedFiles& files,
                        const std::optional<Caller>& caller, bool force);

/// Pins these members of `run_limits`, in a new current version.
Target pin_limits(Transaction& tx, FlowRecord flow, const Json& limits);
Target reset_limits(Transaction& tx, FlowRecord flow);

void delete_flow(Transaction& tx, FlowRecord flow);

}  // namespace flow
