#pragma once

#include <map>
#include <string>

#include "daemon/engine/runs/run_options.hpp"
#include "shared/base/json_text.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/caller.hpp"
#include "shared/protocol/plan.hpp"

namespace flow {

/// All that decides a run's steps before it starts.
struct PlanSubject {
  FlowPtr flow;
  std::string path;
  std::map<std::string, FlowPtr> children;  ///< By FlowAddress::text, at every depth.
  JsonText input;
  Caller caller;
  std::vector<std::string> secrets;  ///< Values to mask.
  bool no_retry = false;
  RunOptions options;
};

/// Fills in `steps` and `complete`. Adds a notice for each reference that leads to nothing.
void plan_steps(const PlanSubject& subject, RunPlan& plan);

}  // namespace flow
