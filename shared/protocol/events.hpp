#pragma once

#include <variant>

#include "shared/protocol/run.hpp"

// The lines of a run's stream, as docs/api.md describes them. Each type's `event` is its name.
namespace flow {

struct RunEvent {
  RunView run;
  std::string event = "run";
  FLOW_FIELDS(event, run)
};

struct StepEvent {
  StepView step;
  std::string event = "step";
  FLOW_FIELDS(event, step)
};

struct AttemptStartedEvent {
  std::int64_t attempt = 0;
  std::int64_t number = 0;  ///< Zero for an `if`.
  std::int64_t max_attempts = 1;
  std::string run_id;
  std::int64_t step_id = 0;
  std::string step;
  TextOrNull item;
  bool prefixed = false;  ///< It writes beside others.
  std::string event = "attempt_started";
  FLOW_FIELDS(event, attempt, number, max_attempts, run_id, step_id, step, item, prefixed)
};

struct AttemptEndedEvent {
  std::int64_t attempt = 0;
  std::int64_t step_id = 0;
  AttemptView result;
  std::string event = "attempt_ended";
  FLOW_FIELDS(event, attempt, step_id, result)
};

/// The idempotency key had a run already.
struct JoinedEvent {
  std::string event = "joined";
  FLOW_FIELDS(event)
};

/// A run limit refuses the run for now.
struct WaitingEvent {
  RawJson error;  ///< An ErrorView.
  std::string event = "waiting";
  FLOW_FIELDS(event, error)
};

/// Keeps a proxy from taking a caller that waits in line for an idle one.
struct HeartbeatEvent {
  std::string event = "heartbeat";
  FLOW_FIELDS(event)
};

/// The events that tell how a run goes. The three below are the stream's own.
using ProgressEvent = std::variant<RunEvent, StepEvent, AttemptStartedEvent, AttemptEndedEvent,
                                   JoinedEvent, WaitingEvent>;

/// That many bytes follow the line.
struct OutputEvent {
  std::int64_t attempt = 0;
  std::string stream;  ///< "stdout" or "stderr"
  std::size_t bytes = 0;
  Omittable<WallTime> time;  ///< Where times were asked for, and the log has them.
  std::string event = "output";
  FLOW_FIELDS(event, attempt, stream, bytes, time)
};

struct ErrorEvent {
  RawJson error;
  int status = 0;
  std::string event = "error";
  FLOW_FIELDS(event, error, status)
};

/// The daemon writes a RunView, and a client may keep its text.
template <typename Run>
struct EndEvent {
  Run run;
  std::string event = "end";
  FLOW_FIELDS(event, run)
};

/// From /v1/changes.
struct ChangedEvent {
  std::vector<std::string> runs;
  std::string event = "changed";
  FLOW_FIELDS(event, runs)
};

/// When the bytes from an offset in a log on were printed.
struct OffsetTime {
  std::size_t offset = 0;
  WallTime time{};
  FLOW_FIELDS(offset, time)
};

/// From an attempt's `log` route. That many bytes follow the line.
struct ExcerptEvent {
  std::size_t offset = 0;
  std::size_t line = 1;
  std::size_t bytes = 0;
  Omittable<std::vector<OffsetTime>> times;
  std::string event = "output";
  FLOW_FIELDS(event, offset, line, bytes, times)
};

/// Any event, for its name.
struct EventName {
  std::string event;
  FLOW_FIELDS(event)
};

}  // namespace flow
