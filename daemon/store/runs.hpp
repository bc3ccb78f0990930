#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {

class Database;

struct RunData {
  std::string source;  ///< An encoded Source.
  GuardedJson input;
  GuardedJson output;
  std::string variables;  ///< JSON: a fingerprint of each variable that its flow names.
  /// Of a large input, which is stored apart. `input` is then left out of what is inserted.
  std::optional<Blob> input_digest;
  Blob options;  ///< Sealed, as arguments may hold a password. Empty for none.
};

/// Both sealed, and kept only while the run is in flight.
struct RunEnvironment {
  Blob caller;
  Blob secrets;
};

struct RunFilter {
  std::string org;
  std::optional<FlowKey> flow;
  std::vector<RunStatus> statuses;  ///< Empty means all.
  std::optional<RunKey> parent;
  std::optional<RunKey> before;
  std::size_t limit = 0;
};

}  // namespace flow

// A run that is being pruned is found and listed by none of these, except `find_run_of_step` and
// `descendants`.
namespace flow::store {

void insert_run(Database& db, RunRecord& run, const RunData& data,
                const RunEnvironment& environment);
void update_run(Database& db, const RunRecord& run);
RunRecord get_run(Database& db, RunKey key);
std::optional<RunRecord> find_run(Database& db, RunKey key);
std::optional<RunRecord> find_run(Database& db, const RunId& id);
RunRecord get_run(Database& db, const RunId& id);
std::optional<RunRecord> find_run_of_step(Database& db, StepKey step);
/// Those in flight for which the step's command waits.
std::vector<RunRecord> runs_called_by(Database& db, StepKey step);
/// For a row that has never been a run.
void delete_request(Database& db, RunKey key);
/// At most two, which is enough to tell that a prefix is not unique.
std::vector<RunRecord> runs_with_prefix(Database& db, const std::string& org,
                                        const std::string& prefix);
/// The newest that neither a parent nor a flow.* event started. It may be a stored request.
std::optional<RunRecord> last_run(Database& db, const std::string& org);
/// The newest that has succeeded or is in flight, or else the newest. A run of a schedule that has
/// since been removed counts too, as that may only have been renamed.
std::optional<RunRecord> run_of_slot(Database& db, const std::string& org, FlowKey flow,
                                     const ScheduleSlot& slot);
/// Newest first.
std::vector<RunRecord> list_runs(Database& db, const RunFilter& filter);
/// Its children at every depth, oldest first.
std::vector<RunKey> descendants(Database& db, const RunRecord& run);
RunKey newest_run(Database& db);

std::int64_t count_runs_in_flight(Database& db);
std::int64_t count_runs_in_flight(Database& db, const std::string& org, FlowKey flow);
std::optional<RunKey> oldest_run_in_flight(Database& db, const std::string& org);
std::vector<RunRecord> runs_with_sandbox(Database& db);
std::vector<RunRecord> runs_with_host(Database& db);

RunData get_run_data(Database& db, RunKey run);
/// Leaves `input` empty where there is an `input_digest`.
RunData get_small_run_data(Database& db, RunKey run);

/// Harmless where it is stored already. It goes with the last run that has it.
void keep_large_input(Database& db, const Blob& digest, const std::string& json);
std::string get_large_input(Database& db, const Blob& digest);

void set_run_output(Database& db, RunKey run, const GuardedJson& output);
void put_run_environment(Database& db, RunKey run, const RunEnvironment& environment);
RunEnvironment get_run_environment(Database& db, RunKey run);
void delete_run_environment(Database& db, RunKey run);
/// Sealed. Unlike its environment, they outlast the run.
void set_added_masks(Database& db, RunKey run, const Blob& masks);
Blob get_added_masks(Database& db, RunKey run);

/// The ids of the runs that retry this one, oldest first.
std::vector<std::string> retries_of(Database& db, const RunId& run);

}  // namespace flow::store
