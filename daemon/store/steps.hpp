#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {
class Database;
}

namespace flow::store {

/// Under its own key where it has one, and else under the next.
void insert_step(Database& db, StepRecord& step);
StepKey newest_step(Database& db);
void update_step(Database& db, const StepRecord& step);
StepRecord get_step(Database& db, StepKey key);
/// In the order of their creation.
std::vector<StepKey> steps_of(Database& db, RunKey run);

/// Of a top-level step; zero before its first.
std::int64_t latest_visit(Database& db, RunKey run, std::size_t node);
/// Within `scope` where given, else in any. A rejection counts too, as it has an output.
std::optional<StepKey> latest_success(Database& db, RunKey run, std::size_t node,
                                      std::optional<StepKey> scope);

std::optional<Phase> latest_phase(Database& db, RunKey run, std::size_t node, StepKey scope);
/// `name` has its item's index.
std::optional<WallTime> time_of_success(Database& db, RunKey run, std::size_t node,
                                        const std::string& name);

std::optional<Phase> lowest_open_phase(Database& db, RunKey run);
std::vector<StepKey> open_steps(Database& db, RunKey run, Phase phase);
std::optional<StepKey> first_open_step(Database& db, RunKey run, Phase phase);

/// The first open step from `from` on that is directly under a group, or at the top level for no
/// group. It is never a server.
std::optional<StepKey> next_open_member(Database& db, RunKey run, StepKey group, StepKey from = {});

bool all_members_skipped(Database& db, const StepRecord& group);

std::optional<StepKey> first_ready_member(Database& db, const StepRecord& group);

/// The first organization after `org` that has a queued step.
std::optional<std::string> next_queued_org(Database& db, const std::string& org);

struct QueuedStep {
  RunKey root{};
  StepKey step{};
};

/// The oldest queued step of the organization's first top run after `root`.
std::optional<QueuedStep> next_queued_step(Database& db, const std::string& org, RunKey root);

std::optional<Instant> next_step_timer(Database& db);

/// The top runs that have a timer in this stretch of time, its ends included.
std::vector<RunKey> roots_due(Database& db, Instant from, Instant to);
std::optional<StepKey> first_step_due(Database& db, RunKey root, Instant now);

/// Approved, rejected or timed out; oldest first.
std::vector<StepRecord> decided_approvals(Database& db, RunKey run);
/// Pauses and approvals, newest first.
std::vector<StepRecord> waiting_steps(Database& db, const std::string& org,
                                      std::optional<StepKey> before, std::size_t limit);

/// The organization's steps that run a command or wait for something of their own: the running
/// ones first, then the oldest. It reads nothing of what has ended.
std::vector<StepKey> steps_at_work(Database& db, const std::string& org, std::size_t limit);

/// `what` stands for the flow and all that it is given.
void add_needed_run(Database& db, const StepRecord& step, const Blob& what);
/// The newest.
std::optional<RunKey> find_needed_run(Database& db, RunKey root, const Blob& what);
std::vector<StepKey> steps_needing(Database& db, RunKey child);

}  // namespace flow::store
