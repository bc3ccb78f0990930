#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/test_report.hpp"

namespace flow {

class Database;
class Vault;

/// One turn or item of a step.
struct StepHistory {
  std::string path;
  StepKey called_by{};  ///< The `flow` step that started its run, if one did.
  StepRecord row;
  std::vector<AttemptRecord> attempts;  ///< With its `if`.

  /// A top-level step of the tested flow itself.
  [[nodiscard]] bool is_top() const { return !is_set(called_by) && !is_set(row.parent); }
  [[nodiscard]] bool ran() const { return row.started_at && row.phase != Phase::kSkipped; }
};

/// What came of one of a case's `starts`.
struct StartHistory {
  Duration at{};
  RunId id;         ///< Empty where the request was refused.
  Failure refusal;  ///< Its type is the Error's code.

  // From `read_rows`.
  std::optional<RunRecord> run;
  std::optional<RunRecord> request;  ///< One that waited in line, and never became a run.
  Json output;
  std::vector<StepHistory> steps;  ///< Its children's too, run by run.
};

/// All that happened in a case.
struct CaseHistory {
  std::vector<StartHistory> starts;
  /// By a step's path, for the first run: the `env`, `args`, `stdin` or `input` that it last got.
  std::map<std::string, Json> gifts;
  std::set<VersionKey> stand_ins;  ///< What runs in place of the children that are mocked whole.
  std::set<StepKey> answered;      ///< Waits for which the case has an answer, in time or not.
  std::map<AttemptKey, std::string> real_output;
  std::vector<TestFailure> faults;  ///< What is wrong whatever the case expects.

  void read_rows(Database& db, const Vault& vault);
  [[nodiscard]] std::vector<TimelineEntry> timeline(WallTime beginning) const;
};

}  // namespace flow
