#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "shared/protocol/fields.hpp"

// `flowctl test` starts `flowd --internal-test FILTER FILE...`, which has the engine. That writes a
// line of JSON for each case as it ends, or else one line with an error.

namespace flow {

inline constexpr std::string_view kTestArgument = "--internal-test";

struct TestFailure {
  std::string message;
  Omittable<std::string> expected;
  Omittable<std::string> got;
  FLOW_FIELDS(message, expected, got)
};

struct TimelineEntry {
  std::string at;  ///< Virtual time since the case began, as "2d30s".
  std::string step;
  std::string event;
  FLOW_FIELDS(at, step, event)
};

struct CaseReport {
  std::string file;
  std::size_t line = 0;
  std::string name;
  bool passed = false;
  std::int64_t took_ms = 0;  ///< Real time.
  std::vector<TestFailure> failures;
  std::vector<TimelineEntry> timeline;  ///< Only where it failed.
  FLOW_FIELDS(file, line, name, passed, took_ms, failures, timeline)
};

}  // namespace flow
