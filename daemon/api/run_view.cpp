#include "daemon/api/run_view.hpp"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <array>

#include "daemon/base/nullable_json.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/source.hpp"
#include "daemon/engine/runs/create_run.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/engine/steps/approval.hpp"
#include "daemon/engine/steps/group_output.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/database.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {
namespace {

constexpr std::array kAttemptStatusNames{"RUNNING", "SUCCEEDED", "FAILED", "CANCELLED"};

const char* step_status_name(Phase phase) {
  switch (phase) {
    case Phase::kQueued:
    case Phase::kHeld:
    case Phase::kReady:
    case Phase::kBlocked:
      return "PENDING";
    case Phase::kRunning:
    case Phase::kChildActive:
    case Phase::kGroup:
      return "RUNNING";
    case Phase::kBackoff:
      return "RETRYING";
    case Phase::kSleeping:
      return "SLEEPING";
    case Phase::kApproval:
    case Phase::kChildApproval:
      return "WAITING_APPROVAL";
    case Phase::kPaused:
    case Phase::kChildPaused:
      return "PAUSED";
    case Phase::kSucceeded:
      return "SUCCEEDED";
    case Phase::kFailed:
      return "FAILED";
    case Phase::kSkipped:
      return "SKIPPED";
    case Phase::kCancelled:
      break;
  }
  return "CANCELLED";
}

Json step_key_json(StepKey key) { return is_set(key) ? Json(number_of(key)) : Json(); }

Json failure_json(const Failure& error) {
  if (!error) return nullptr;
  return {{"type", error.type}, {"message", error.message}, {"step", text_or_null(error.step)}};
}

Json waiting_json(const StepRecord& step) {
  if (step.waiting.empty() && step.phase != Phase::kSleeping) return nullptr;
  Json waiting = step.waiting.empty() ? Json::object() : Json::parse(step.waiting);
  if (step.phase == Phase::kApproval) waiting["question"] = question_id(step.key);
  waiting["until"] = nullable_json(step.due_at);
  return waiting;
}

Json exec_input(const GuardedJson& input, const Vault* vault) {
  // Schema 1 stored them in clear.
  if (vault == nullptr) return without_arguments(shown(input));
  try {
    return shown(guard(*vault, reveal(*vault, input), secrets_in(*vault, input)));
  } catch (const Error&) {
    return shown(input);  // It was sealed with another key.
  }
}

Json whole_step_json(Database& db, const Flow& flow, const RunRecord& run, const StepRecord& step) {
  Json json = step_summary(run.id, step);
  json["output"] = output_of(db, flow, step).parse();
  if (!is_set(step.attempt)) return json;
  for (const AttemptRecord& attempt : store::attempts_of(db, step.key)) {
    if (!attempt.is_condition()) json["attempts"].push_back(attempt_json(attempt));
  }
  return json;
}

/// The steps in the order in which they were reached, and those that were not in their places.
class StepList {
 public:
  StepList(Database& db, const Flow& flow, const RunRecord& run)
      : db_(db), flow_(flow), run_(run), reached_(flow.all_steps.size()) {}

  Json build() {
    std::vector<StepRecord> steps;
    for (const StepKey key : store::steps_of(db_, run_.key)) {
      reached_.at(steps.emplace_back(store::get_step(db_, key)).node) = true;
    }
    for (const StepRecord& step : steps) {
      if (!is_set(step.parent)) add_unreached_before(step.node, Phase::kSkipped);
      list_.push_back(whole_step_json(db_, flow_, run_, step));
    }
    add_unreached_before(reached_.size(), has_ended(run_.status) ? Phase::kSkipped : Phase::kReady);
    return std::move(list_);
  }

 private:
  void add_unreached_before(std::size_t node, Phase phase) {
    for (; next_node_ < node; ++next_node_) {
      const Step& spec = *flow_.all_steps[next_node_];
      if (reached_[next_node_] || spec.group != nullptr) continue;
      StepRecord step = new_step(run_, spec, 1);
      step.phase = phase;
      list_.push_back(whole_step_json(db_, flow_, run_, step));
    }
  }

  Database& db_;
  const Flow& flow_;
  const RunRecord& run_;
  std::vector<bool> reached_;
  std::size_t next_node_ = 0;
  Json list_ = Json::array();
};

}  // namespace

RunRecord find_run_named(Database& db, const std::string& org, const std::string& name) {
  if (name == "last") {
    if (auto last = store::last_run(db, org)) return std::move(*last);
    throw not_found(fmt::format("The organization '{}' has no runs yet", org));
  }
  std::vector<RunRecord> found;
  if (!name.empty()) found = store::runs_with_prefix(db, org, name);
  if (found.empty()) {
    throw not_found(
        fmt::format("No run '{}' in the organization '{}': `flowctl runs` lists them", name, org));
  }
  if (found.size() > 1) {
    throw invalid(
        fmt::format("'{}' is the start of several runs, such as {} and {}: give more of it", name,
                    found[0].id.text, found[1].id.text));
  }
  return std::move(found.front());
}

RunRecord find_run_to_change(Database& db, const std::string& org, const std::string& name,
                             const std::optional<std::string>& checkout) {
  RunRecord run = find_run_named(db, org, name);
  if (name != "last" || (checkout && run.started_in == checkout)) return run;
  const std::string started = run.started_in.value_or("").empty()
                                  ? "by " + run.trigger
                                  : "in " + run.started_in.value_or("");
  throw conflict(fmt::format(
      "The last run is {} of '{}', started {}, and not from the command line in this checkout. "
      "If you mean that run, give its id",
      run.id.text, run.flow_name, started));
}

// These three are built member by member, as a braced list copies each value twice.

Json run_summary(const RunRecord& run) {
  Json json;
  json["id"] = run.id.text;
  json["flow"] = run.flow_name;
  json["project"] = text_or_null(run.project);
  json["folder"] = run.file.empty() ? Json() : Json(Source{run.file}.directory());
  json["version"] = run.version_number;
  json["org"] = run.org;
  json["status"] = name_of(run.status);
  json["trigger"] = run.trigger;
  json["parent_id"] = nullable_json(run.parent_id);
  json["retry_of"] = nullable_json(run.retry_of);
  json["error"] = has_ended(run.status) ? failure_json(run.error) : Json();
  json["created_at"] = format_time(run.created_at);
  json["started_at"] = nullable_json(run.started_at);
  json["finished_at"] = nullable_json(run.finished_at);
  json["notices"] = std::vector<std::string>(absl::StrSplit(run.notices, '\n', absl::SkipEmpty()));
  return json;
}

Json step_summary(const RunId& run, const StepRecord& step) {
  Json json;
  json["id"] = step_key_json(step.key);
  json["parent"] = step_key_json(step.parent);
  json["run_id"] = run.text;
  json["name"] = step.name;
  json["kind"] = step.kind;
  json["visit"] = step.visit;
  json["status"] = step_status_name(step.phase);
  json["error"] = failure_json(step.error);
  json["started_at"] = nullable_json(step.started_at);
  json["finished_at"] = nullable_json(step.finished_at);
  json["reused"] = step.reused;
  json["next_attempt_at"] = step.phase == Phase::kBackoff ? nullable_json(step.due_at) : Json();
  json["max_attempts"] = step.max_attempts;
  json["waiting"] = waiting_json(step);
  json["child_run_id"] = is_set(step.child) ? nullable_json(step.child_id) : Json();
  json["attempts"] = Json::array();
  Json& progress = json["progress"];
  if (step.members > 0) progress = {{"done", step.members_done}, {"total", step.members}};
  return json;
}

Json attempt_json(const AttemptRecord& attempt) {
  Json json;
  json["id"] = number_of(attempt.key);
  json["number"] = attempt.number;
  json["status"] = kAttemptStatusNames.at(static_cast<std::size_t>(attempt.status));
  json["exit_code"] = nullable_json(attempt.exit_code);
  json["error"] = failure_json(attempt.error);
  json["started_at"] = format_time(attempt.started_at);
  json["finished_at"] = nullable_json(attempt.finished_at);
  json["child_run_id"] = nullable_json(attempt.child_id);
  if (attempt.executor == ExecutorKind::kSlurm) {
    json["job"] = {{"id", text_or_null(attempt.job_id)},
                   {"node", text_or_null(attempt.job_node)},
                   {"reason", text_or_null(attempt.job_reason)}};
  }
  return json;
}

Json run_without_steps(Database& db, const RunRecord& run, const Vault* vault) {
  const RunData data = store::get_run_data(db, run.key);
  Json json = run_summary(run);
  json["folder"] = Source::decode(data.source).directory();
  json["input"] = is_exec_flow(run.flow_name) ? exec_input(data.input, vault) : shown(data.input);
  json["output"] = shown(data.output);
  return json;
}

Json run_json(Database& db, Catalog& catalog, const RunRecord& run, const Vault* vault) {
  const FlowPtr flow = catalog.load(db, run.version);
  Json json = run_without_steps(db, run, vault);
  json["steps"] = StepList(db, *flow, run).build();
  return json;
}

}  // namespace flow
