#pragma once

#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {

class Database;

struct LoggedAttempt {
  std::string step;
  AttemptRecord attempt;
};

namespace store {

/// Those of the run's own that have a log, or may have one by now. Oldest first.
std::vector<LoggedAttempt> logged_attempts(Database& db, RunKey run);

}  // namespace store
}  // namespace flow
