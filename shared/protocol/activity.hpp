#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/protocol/drains.hpp"

// What runs and what waits at this moment, as the API shows it.
namespace flow {

struct WorkView {
  std::string run_id;
  std::string flow;
  TextOrNull project;
  TextOrNull step;  ///< Null for a request that waits for a slot.
  WallTime since{};
};

struct LiveAttemptView : WorkView {
  std::int64_t attempt = 0;  ///< Its number; zero for an `if`.
  Omittable<JobView> job;
  // Null where it has no process on the daemon's machine.
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> cpu_ms;
  std::optional<std::int64_t> memory_bytes;
  FLOW_FIELDS(run_id, flow, project, step, since, attempt, job, pid, cpu_ms, memory_bytes)
};

struct LiveWaitView : WorkView {
  std::string kind;
  std::string reason;
  std::optional<WallTime> until;
  FLOW_FIELDS(run_id, flow, project, step, since, kind, reason, until)
};

struct ActivityView {
  std::vector<LiveAttemptView> attempts;
  std::vector<LiveWaitView> waits;
  bool more = false;  ///< The limit left some out.
  std::vector<DrainView> drains;
  FLOW_FIELDS(attempts, waits, more, drains)
};

}  // namespace flow
