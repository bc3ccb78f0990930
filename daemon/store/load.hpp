#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {

class Database;

/// What an organization has under way.
struct OrgLoad {
  struct Runs {
    std::string flow;
    std::string project;
    RunStatus status{};
    std::int64_t count = 0;
  };

  std::vector<Runs> in_flight;
  std::int64_t steps_queued = 0;
  std::int64_t requests_queued = 0;
};

}  // namespace flow

namespace flow::store {

/// Reads no row of a run that has ended.
OrgLoad load_of(Database& db, const std::string& org);

/// Those with a flow, a trigger or a run, in order. The cost does not grow with history.
std::vector<std::string> list_orgs(Database& db);

}  // namespace flow::store
