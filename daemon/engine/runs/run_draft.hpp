#pragma once

#include <optional>
#include <string>

#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"

// The parts of making a run that are the same at its arrival and after a wait in line.
namespace flow {

/// The caller of a run that no local flowctl started.
Caller baseline_of(Transaction& tx, const FlowRecord& flow);
/// Sets what the record says of its flow and version.
void aim_record(RunRecord& record, const Target& target, const Source& source);
/// Throws Error where one is missing.
void give_secrets(Transaction& tx, const std::string& org, const Flow& definition,
                  RunContext& context);
/// The value of `run_limits.key`, if there is one.
std::optional<std::string> split_for(const RunLimits& limits, const RunContext& context);

/// Stores it as QUEUED, and sets its key.
void insert_request(Transaction& tx, RunRecord& record, const RunContext& context,
                    const Target& target);
RunRecord& insert_and_begin(Transaction& tx, RunRecord record, RunContext context,
                            const Target& target, const std::optional<Predecessor>& predecessor);

}  // namespace flow
