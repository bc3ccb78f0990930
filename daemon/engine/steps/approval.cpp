#include "daemon/engine/steps/approval.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/records.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/flow/inputs.hpp"
#include "shared/flow/reference.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

/// By name, a child's with the steps that lead to it: "deploy[0]/sign_off".
using OpenApprovals = std::map<std::string, StepKey>;

void collect_approvals(Transaction& tx, RunKey run, const std::string& prefix,
                       OpenApprovals& found) {
  for (const StepKey key : store::open_steps(tx.db, run, Phase::kApproval)) {
    if (!is_due(tx, tx.step(key))) found.emplace(prefix + tx.step(key).name, key);
  }
  // A child that has a branch at work counts as active, though another branch may be waiting.
  for (const Phase phase : {Phase::kChildApproval, Phase::kChildActive}) {
    for (const StepKey key : store::open_steps(tx.db, run, phase)) {
      const StepRecord& step = tx.step(key);
      collect_approvals(tx, step.child, prefix + step.name + '/', found);
    }
  }
}

/// Those of the run and its children that were asked and have ended, oldest first.
std::vector<StepRecord> closed_questions(Transaction& tx, const RunRecord& run) {
  std::vector<RunKey> runs = store::descendants(tx.db, run);
  runs.push_back(run.key);
  std::vector<StepRecord> steps;
  for (const RunKey key : runs)
    std::ranges::move(store::decided_approvals(tx.db, key), std::back_inserter(steps));
  std::erase_if(steps, [](const StepRecord& step) { return step.reused; });
  std::ranges::sort(steps, {}, &StepRecord::finished_at);
  return steps;
}

/// For the loser of a race: who won it.
std::string describe_answer(const StepRecord& step) {
  const std::string asked =
      step.question.value_or("").empty() ? "" : " (" + step.question.value_or("") + ')';
  const std::string when = format_time(step.finished_at.value_or(WallTime{}));
  if (step.error)
    return fmt::format("Step '{}'{} ended at {}: {}", step.name, asked, when, step.error.message);
  return fmt::format("Step '{}'{} was already approved by {} at {}", step.name, asked,
                     shown(step.output).value("by", "someone"), when);
}

QuestionJson question_json(Transaction& tx, const OpenApprovals::value_type& open) {
  return {{"question", question_id(open.second)},
          {"step", open.first},
          {"message", Json::parse(tx.step(open.second).waiting).at("message")}};
}

Error stale_question(Transaction& tx, const RunRecord& run, const std::string& id) {
  for (const StepRecord& step : closed_questions(tx, run)) {
    if (question_id(step.key) == id)
      return {ErrorKind::kConflict, "already_answered", describe_answer(step)};
  }
  return conflict(fmt::format(
      "Run {0} is {1} and waits for no question '{2}': `flowctl show {0}` tells what it waits for",
      run.id.text, name_of(run.status), id));
}

/// Two people who both answer "the" question must not answer two.
void require_first_question(Transaction& tx, const RunRecord& run,
                            const OpenApprovals::value_type& open) {
  const std::vector<StepRecord> closed = closed_questions(tx, run);
  if (closed.empty()) return;
  Json details = question_json(tx, open);
  details["run_id"] = run.id.text;
  const std::string message = details.at("message");
  throw Error(ErrorKind::kConflict, "confirm_question",
              fmt::format("{}. Run {} now asks another question, {}, in step '{}'{}",
                          describe_answer(closed.back()), run.id.text, question_id(open.second),
                          open.first, message.empty() ? "" : ": " + message),
              std::move(details));
}

/// Throws an Error with the question and its `inputs`, from which a client can ask again.
JsonText checked_answer(Transaction& tx, const ActiveStep& step, const Decision& decision,
                        Json question) {
  const DeclaredInputs declared =
      std::get<ApprovalAction>(step.spec.action).inputs.value_or(DeclaredInputs::value_type());
  try {
    JsonText input = resolve_declared(declared, "the step " + step.spec.name, decision.input,
                                      decision.input_text ? *decision.input_text : Json::object(),
                                      UnknownInputs::kRefuse);
    tx.also_mask(secret_inputs(declared, input), step.run);
    return input;
  } catch (const Error& error) {
    question.erase("message");
    question.update(error.details());
    question["inputs"] = inputs_json(*declared);
    throw Error(error.kind(), error.code(),
                std::string(error.what()) + "\nThe run is still waiting", std::move(question));
  }
}

/// Only those that the answer holds, as for a signal.
void mask_deciders_secrets(Transaction& tx, const RunRecord& run, const Decision& decision) {
  if (decision.masks.empty()) return;
  const Json said = Json::array({decision.by, decision.comment, decision.input.parse(),
                                 decision.input_text ? *decision.input_text : Json()});
  tx.mask_secrets_of(guard(tx.vault, said, decision.masks), run);
}

OpenApprovals::value_type choose_approval(Transaction& tx, const RunRecord& run,
                                          const Decision& decision) {
  OpenApprovals open;
  collect_approvals(tx, run.key, "", open);
  if (decision.question) {
    std::erase_if(open,
                  [&](const auto& one) { return question_id(one.second) != decision.question; });
    if (open.empty()) throw stale_question(tx, run, *decision.question);
  }
  if (open.empty()) {
    const std::vector<StepRecord> closed = closed_questions(tx, run);
    throw conflict(fmt::format("Run {} is {} and waits for no approval.{}", run.id.text,
                               name_of(run.status),
                               closed.empty() ? "" : ' ' + describe_answer(closed.back())));
  }
  if (decision.step && open.contains(*decision.step)) return *open.find(*decision.step);
  if (!decision.step && open.size() == 1) {
    if (!decision.question) require_first_question(tx, run, *open.begin());
    return *open.begin();
  }
  std::vector<std::string> names;
  names.reserve(open.size());
  for (const auto& [waiting, key] : open) names.push_back(waiting);
  throw conflict(fmt::format("Choose one of the approvals that run {} waits for, with --step: {}",
                             run.id.text, fmt::join(names, ", ")));
}

}  // namespace

std::string question_id(StepKey step) { return fmt::format("q{}", number_of(step)); }

std::string render_question(Transaction& tx, const ActiveStep& step, const ApprovalAction& action) {
  RunScope scope(tx, step.run, &step.row);
  return tx.context(step.run).mask(render_text(action.message, scope));
}

void begin_action(Transaction& tx, const ActiveStep& step, const ApprovalAction& action) {
  step.row.question = render_question(tx, step, action);
  Json waiting{{"message", *step.row.question}};
  if (action.inputs) waiting["inputs"] = inputs_json(*action.inputs);
  step.row.waiting = dump_json(waiting);
  enter_phase(tx, step, Phase::kApproval, wait_timeout(step, action.timeout));
}

void time_out_approval(Transaction& tx, const ActiveStep& step) {
  fail_step(tx, step, failure::kPauseTimeout,
            fmt::format("Nobody approved before the approval timed out at {}",
                        format_time(step.row.due_at.value_or(tx.now.wall))));
}

QuestionJson decide_approval(Transaction& tx, const RunRecord& run, const Decision& decision) {
  const auto chosen = choose_approval(tx, run, decision);
  QuestionJson question = question_json(tx, chosen);
  const ActiveStep step = active_step(tx, chosen.second);
  mask_deciders_secrets(tx, step.run, decision);
  tx.log("approval_decided", {{"run_id", step.run.id.text},
                              {"step", step.row.name},
                              {"approved", decision.approved},
                              {"by", tx.context(step.run).mask(decision.by)}});
  JsonText::Members output = JsonText(Json{{"approved", decision.approved},
                                           {"by", decision.by},
                                           {"at", format_time(tx.now.wall)},
                                           {"comment", decision.comment}})
                                 .members();
  if (decision.approved) {
    const JsonText input = checked_answer(tx, step, decision, question);
    if (input.size() > 0) output["input"] = input;
    succeed_step(tx, step, JsonText::object(output));
    return question;
  }
  step.row.output = tx.context(step.run).guard(tx.vault, JsonText::object(output));
  fail_step(tx, step, failure::kApprovalRejected,
            tx.context(step.run).mask(fmt::format("Rejected by {}{}{}", decision.by,
                                                  decision.comment.empty() ? "" : ": ",
                                                  decision.comment)));
  return question;
}

}  // namespace flow
