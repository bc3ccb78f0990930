#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "daemon/engine/flows/catalog.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/flows.hpp"
#include "shared/flow/exec_definition.hpp"
#include "shared/protocol/place.hpp"

// Which flow and version a name means. Everything here throws Error.
namespace flow {

/// A version of a flow, and the files that it is to run from.
struct Target {
  FlowRecord flow;
  VersionRecord version;
  std::string source;  ///< An encoded Source.
};

/// A flow as a caller names it. Several projects may each have one of that name.
struct FlowName {
  std::string org;
  std::string name;                    ///< May be shared/NAME.
  std::optional<std::string> project;  ///< Only this project's; empty for the unknown one.
  std::optional<Place> caller_place;
  std::optional<ParsedFile> own_file;  ///< What the caller has under that name.
};

/// The caller's own flow of that name, or else the applied one, or else the only one. Throws where
/// that is not the flow of the caller's own file.
FlowRecord find_flow(Database& db, const FlowName& wanted);
std::optional<FlowRecord> find_flow_or_deleted(Database& db, const FlowName& wanted);
/// Its own, then the shared ones.
std::vector<FlowRecord> flows_open_to(Database& db, const std::string& org);
/// What `org` calls the flow.
std::string flow_name_for(const FlowRecord& flow, const std::string& org);
/// An `exec:` flow runs whatever command it is given, so nothing else may start or schedule one.
void require_not_exec(const std::string& name);

/// The current version, unless a number is given.
Target find_target(Database& db, const FlowRecord& flow, std::optional<std::int64_t> version = {});

/// What a name may start. That is never a file that was only run, from somewhere else than the
/// caller's project. Where the caller's project has the file, the Error has the code "not_applied"
/// and its path in `file`: it is for the caller to send that as it is now.
Target find_target_to_run(Database& db, const FlowName& wanted,
                          std::optional<std::int64_t> version);

/// The same for a new trigger, which runs the flow as it is stored.
FlowRecord find_flow_to_schedule(Database& db, const FlowName& wanted);

/// For a caller that has a file of that name: the applied flow, if there is one and it is the
/// file's. Throws where the name could mean either.
std::optional<Target> find_applied_instead_of(Database& db, const FlowName& wanted,
                                              const ParsedFile& own);

/// Gives each flow that schema 1 stored the project that its folder is in now.
void look_up_missing_projects(Database& db);

}  // namespace flow
