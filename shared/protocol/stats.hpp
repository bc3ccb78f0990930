#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/protocol/fields.hpp"

// How flows and their steps have fared, as the API shows it.
namespace flow {

struct TallyView {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t cancelled = 0;
  std::int64_t passed_on_retry = 0;
  std::optional<double> success_rate;  ///< From 0 to 1. What was cancelled does not count.
  // Of those that succeeded.
  std::optional<std::int64_t> median_ms;
  std::optional<std::int64_t> p95_ms;
};

/// One interval in which something ended.
struct PointView : TallyView {
  WallTime start{};
  FLOW_FIELDS(succeeded, failed, cancelled, passed_on_retry, success_rate, median_ms, p95_ms, start)
};

struct StepStatsView : TallyView {
  std::string step;
  std::string kind;
  std::vector<PointView> points;
  FLOW_FIELDS(succeeded, failed, cancelled, passed_on_retry, success_rate, median_ms, p95_ms, step,
              kind, points)
};

struct FlowStatsView : TallyView {
  std::string flow;
  TextOrNull project;
  std::vector<PointView> points;
  Omittable<std::vector<StepStatsView>> steps;
  FLOW_FIELDS(succeeded, failed, cancelled, passed_on_retry, success_rate, median_ms, p95_ms, flow,
              project, points, steps)
};

struct StatsView {
  WallTime from{};
  WallTime to{};
  std::int64_t interval_seconds = 0;
  std::vector<FlowStatsView> flows;
  FLOW_FIELDS(from, to, interval_seconds, flows)
};

}  // namespace flow
