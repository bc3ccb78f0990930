#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {
class Database;
}

namespace flow::store {

void insert_step(Database& db, StepRecord& step);
void update_step(Database& db, const StepRecord& step);
StepRecord get_step(Database& db, StepKey key);
/// In the order of their creation.
std::vector<StepKey> steps_of(Database& db, RunKey run);

/// Of a top-level step; zero before its first.
std::int64_t latest_visit(Database& db, RunKey run, std::size_t node);
/// Within `scope` where given, else in any.
std::optional<StepKey> latest_success(Database& db, RunKey run, std::size_t node,
                                      std::optional<StepKey> scope);

std::optional<Phase> lowest_open_phase(Database& db, RunKey run);
std::vector<StepKey> open_steps(Database& db, RunKey run, Phase phase);
/// The open steps directly under a group, or at the top level for no group.
std::vector<StepKey> open_members(Database& db, RunKey run, StepKey group);
std::optional<StepKey> first_ready_member(Database& db, const StepRecord& group);

/// The oldest queued step of the first organization after `org`.
std::optional<StepKey> next_queued_step(Database& db, const std::string& org);

std::optional<Instant> next_step_timer(Database& db);
std::vector<StepKey> steps_due(Database& db, Instant now);

std::vector<StepKey> steps_paused_on(Database& db, const Blob& wait_key);
/// Approved, rejected or timed out; oldest first.
std::vector<StepRecord> decided_approvals(Database& db, RunKey run);
/// Pauses and approvals, newest first.
std::vector<StepRecord> waiting_steps(Database& db, const std::string& org,
                                      std::optional<StepKey> before, std::size_t limit);

}  // namespace flow::store
