#pragma once

#include <string>
#include <vector>

#include "daemon/store/flows.hpp"
#include "daemon/store/summaries.hpp"
#include "shared/protocol/stats.hpp"

namespace flow {

struct StatsQuery {
  std::string org;
  std::vector<FlowRecord> flows;
  WallTime now{};
  Duration since{};  ///< Widened to whole hours, and past a week to whole days.
  bool with_steps = true;
};

/// From the stored summaries, and the `newest` that are not stored yet. A flow of which no run has
/// ended in that time is left out.
StatsView report_stats(Database& db, const StatsQuery& query, const Summaries& newest);

}  // namespace flow
