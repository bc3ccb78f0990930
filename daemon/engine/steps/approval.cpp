#include "daemon/engine/steps/approval.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// By name, a child's with the steps that lead to it: "deploy[0]/sign_off".
using OpenApprovals = std::map<std::string, StepKey>;

void collect_approvals(Transaction& tx, RunKey run, const std::string& prefix,
                       OpenApprovals& found) {
  for (const StepKey key : store::open_steps(tx.db, run, Phase::kApproval)) {
    found.emplace(prefix + tx.step(key).name, key);
  }
  // A child that has a branch at work counts as active, though another branch may be waiting.
  for (const Phase phase : {Phase::kChildApproval, Phase::kChildActive}) {
    for (const StepKey key : store::open_steps(tx.db, run, phase)) {
      const StepRecord& step = tx.step(key);
      collect_approvals(tx, step.child, prefix + step.name + '/', found);
    }
  }
}

/// For the loser of a race: who won it.
std::string last_decision(Transaction& tx, const RunRecord& run) {
  const std::vector<StepKey> steps = store::steps_of(tx.db, run.key);
  for (auto key = steps.rbegin(); key != steps.rend(); ++key) {
    const StepRecord step = store::get_step(tx.db, *key);
    if (step.kind != "approval") continue;
    if (step.error) return fmt::format(" Step '{}': {}", step.name, step.error.message);
    if (step.phase != Phase::kSucceeded) continue;
    return fmt::format(" Step '{}' was already approved by {}", step.name,
                       shown(step.output).value("by", "someone"));
  }
  return "";
}

StepKey choose_approval(Transaction& tx, const RunRecord& run,
                        const std::optional<std::string>& name) {
  OpenApprovals open;
  collect_approvals(tx, run.key, "", open);
  if (open.empty()) {
    throw conflict(fmt::format("Run {} is {} and waits for no approval.{}", run.id.text,
                               name_of(run.status), last_decision(tx, run)));
  }
  if (!name && open.size() == 1) return open.begin()->second;
  if (name && open.contains(*name)) return open.at(*name);
  std::vector<std::string> names;
  names.reserve(open.size());
  for (const auto& [waiting, key] : open) names.push_back(waiting);
  throw conflict(fmt::format("Choose one of the approvals that run {} waits for, with --step: {}",
                             run.id.text, fmt::join(names, ", ")));
}

}  // namespace

void begin_action(Transaction& tx, const ActiveStep& step, const ApprovalAction& action) {
  RunScope scope(tx, step.run, &step.row);
  step.row.waiting =
      dump_json({{"message", tx.context(step.run).mask(render_text(action.message, scope))}});
  enter_phase(tx, step, Phase::kApproval, wait_timeout(step, action.timeout));
}

void time_out_approval(Transaction& tx, const ActiveStep& step) {
  fail_step(tx, step, failure::kPauseTimeout,
            fmt::format("Nobody approved before the approval timed out at {}",
                        format_time(step.row.due_at.value_or(tx.now.wall))));
}

void decide_approval(Transaction& tx, const RunRecord& run, const Decision& decision) {
  const ActiveStep step = active_step(tx, choose_approval(tx, run, decision.step));
  tx.log("approval_decided", {{"run_id", step.run.id.text},
                              {"step", step.row.name},
                              {"approved", decision.approved},
                              {"by", decision.by}});
  if (decision.approved) {
    return succeed_step(tx, step,
                        {{"approved", true},
                         {"by", decision.by},
                         {"at", format_time(tx.now.wall)},
                         {"comment", decision.comment}});
  }
  fail_step(tx, step, failure::kApprovalRejected,
            tx.context(step.run).mask(fmt::format("Rejected by {}{}{}", decision.by,
                                                  decision.comment.empty() ? "" : ": ",
                                                  decision.comment)));
}

}  // namespace flow
