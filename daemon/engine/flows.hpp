#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/catalog.hpp"
#include "daemon/store/flows.hpp"
#include "shared/protocol/caller.hpp"

// Flows and their versions. Everything here throws Error.
namespace flow {

class Transaction;

/// A version of a flow, and the files that it is to run from.
struct Target {
  FlowRecord flow;
  VersionRecord version;
  std::string source;  ///< An encoded Source.
};

/// `name` may be shared/NAME. A deleted flow is found only by `find_flow_or_deleted`.
std::optional<FlowRecord> find_flow_or_deleted(Database& db, const std::string& org,
                                               const std::string& name);
FlowRecord find_flow(Database& db, const std::string& org, const std::string& name);

/// Its own, then the shared ones.
std::vector<FlowRecord> flows_open_to(Database& db, const std::string& org);

/// What `org` calls the flow.
std::string flow_name_for(const FlowRecord& flow, const std::string& org);

/// The current version, unless a number is given.
Target find_target(Database& db, const FlowRecord& flow, std::optional<std::int64_t> version = {});

/// Stores a flow's file, which comes first, and its child files. `caller` supplies the baseline
/// environment of those that are not applied.
Target store_files(Transaction& tx, const std::string& org, const std::vector<ParsedFile>& files,
                   const std::optional<Caller>& caller);

/// Stores the files and makes the first current. Gives the API's reply.
Json apply_files(Transaction& tx, const std::string& org, const std::vector<ParsedFile>& files,
                 const std::optional<Caller>& caller, bool force);

/// Makes a new current version, with these members of `run_limits` changed.
Target change_limits(Transaction& tx, const FlowRecord& flow, const Json& limits);

void delete_flow(Transaction& tx, FlowRecord flow);

}  // namespace flow
