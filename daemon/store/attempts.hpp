#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {
class Database;
}

namespace flow::store {

void insert_attempt(Database& db, AttemptRecord& attempt);
void update_attempt(Database& db, const AttemptRecord& attempt);
AttemptRecord get_attempt(Database& db, AttemptKey key);
std::optional<AttemptRecord> find_attempt(Database& db, const AttemptId& id);
/// Oldest first, from `first` on.
std::vector<AttemptRecord> attempts_of(Database& db, StepKey step, AttemptKey first = {});
/// Of the steps from `first` to `last`: by step, and then oldest first.
std::vector<AttemptRecord> attempts_of_steps(Database& db, StepKey first, StepKey last);

/// Those that an executor runs, so not child runs.
std::vector<AttemptRecord> running_commands(Database& db);
std::int64_t count_busy_workers(Database& db);
std::vector<RunKey> roots_with_workers(Database& db);

void set_inline_log(Database& db, AttemptKey attempt, const Blob& log);
Blob get_inline_log(Database& db, AttemptKey attempt);

/// Larger than any before. It keeps up with the clock, so a restored backup does not set it back.
std::int64_t next_fence(Database& db, WallTime now);

struct LoggedAttempt {
  std::string step;
  AttemptRecord attempt;
};

/// Those of the run's own that have a log, or may have one by now. Oldest first.
std::vector<LoggedAttempt> logged_attempts(Database& db, RunKey run);

}  // namespace flow::store
