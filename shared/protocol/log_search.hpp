#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/protocol/fields.hpp"

// The reply to a search of logs.
namespace flow {

/// A line that matches.
struct LogMatch {
  std::string run_id;
  std::string flow;
  TextOrNull project;
  std::string step;
  std::int64_t attempt = 0;  ///< Its number; zero for an `if`.
  std::int64_t attempt_id = 0;
  std::string stream;
  std::optional<WallTime> time;
  // In bytes. Offsets are in the attempt's log, and are of the line's first match.
  std::uint64_t line_offset = 0;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  std::string text;  ///< The line, or of a long one the part around the match.
  FLOW_FIELDS(run_id, flow, project, step, attempt, attempt_id, stream, time, line_offset, offset,
              length, text)
};

struct LogMatches {
  WithJson<std::vector<LogMatch>> matches;
  bool more = false;  ///< The limit cut the search short.
  FLOW_FIELDS(matches, more)
};

}  // namespace flow
