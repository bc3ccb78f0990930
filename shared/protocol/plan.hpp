#pragma once

#include <string>
#include <vector>

#include "shared/protocol/fields.hpp"

// What a run would do. A reference that only the run could resolve stays as it is written.

namespace flow {

struct PlannedStep {
  std::string name;
  std::string kind;
  std::int64_t depth = 0;  ///< How many groups and `flow` steps it is inside.
  bool in_finally = false;
  std::vector<std::string> needs;
  Omittable<std::string> condition;
  Omittable<std::string> item;    ///< Or for a `for_each`, its list.
  Omittable<std::string> detail;  ///< The child, question, signal or length of a sleep.
  Omittable<std::string> input;   ///< A child's, as JSON.

  // A command has one of the first two.
  Omittable<std::string> script;
  Omittable<std::vector<std::string>> arguments;
  Omittable<std::string> shell;
  Omittable<std::string> folder;
  Omittable<std::string> pool;

  Omittable<std::string> timeout;  ///< As "15m". Left out where there is none.
  Omittable<std::int64_t> attempts;
  Omittable<std::vector<std::string>> backoff;
  FLOW_FIELDS(name, kind, depth, in_finally, needs, condition, item, detail, input, script,
              arguments, shell, folder, pool, timeout, attempts, backoff)
};

struct RunPlan {
  std::string flow;
  std::string admission;  ///< "admitted", "waits", "refused" or "joins".
  TextOrNull reason;      ///< For all but the first.
  std::vector<std::string> notices;
  std::vector<PlannedStep> steps;  ///< Depth first.
  bool complete = true;            ///< False where there were too many steps to list.
  FLOW_FIELDS(flow, admission, reason, notices, steps, complete)
};

}  // namespace flow
