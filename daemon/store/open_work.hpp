#pragma once

#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {

class Database;

namespace store {

/// The organization's steps that run a command or wait for something of their own: the running
/// ones first, then the oldest. It reads nothing of what has ended.
std::vector<StepKey> steps_at_work(Database& db, const std::string& org, std::size_t limit);

}  // namespace store
}  // namespace flow
