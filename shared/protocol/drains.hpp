#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "shared/protocol/run.hpp"

// Drains as the API shows them.
namespace flow {

struct DrainView {
  std::int64_t id = 0;
  TextOrNull org;   ///< Null for every organization.
  TextOrNull flow;  ///< Null for every flow.
  TextOrNull project;
  WallTime since{};
  TextOrNull reason;
  std::int64_t in_flight = 0;
  std::vector<RunView> runs;  ///< The oldest of those.
  FLOW_FIELDS(id, org, flow, project, since, reason, in_flight, runs)
};

struct DrainList {
  std::vector<DrainView> drains;
  Omittable<bool> resumed;  ///< Only in the reply to a resume: whether it ended one.
  FLOW_FIELDS(drains, resumed)
};

}  // namespace flow
