#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/store/records.hpp"

namespace flow {

class Database;

/// A success of an earlier run, which a retry takes instead of running the step.
struct ReusableStep {
  std::string name;  ///< With its item's index.
  std::int64_t visit = 0;
  std::string step_name;  ///< As the flow has it.
  Blob item_digest;
  std::string next_step;
  bool finishes_run = false;
  GuardedJson output;
  /// Set for a `flow` step that must run again: it reuses what it can from this child.
  std::optional<RunId> failed_child;
  std::optional<std::string> question;
};

}  // namespace flow

namespace flow::store {

/// Keeps the first of the same name and visit.
void insert_reusable(Database& db, RunKey run, const ReusableStep& step);
std::vector<ReusableStep> reusable_steps(Database& db, RunKey run);
/// Finds it and deletes it.
std::optional<ReusableStep> take_reusable(Database& db, const StepRecord& step);
void drop_reusable(Database& db, RunKey run);
/// Only those of the steps with these names.
void drop_reusable(Database& db, RunKey run, const std::set<std::string>& step_names);

}  // namespace flow::store
