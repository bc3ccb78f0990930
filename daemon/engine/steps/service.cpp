#include "daemon/engine/steps/service.hpp"

#include <fmt/format.h>

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/command.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

/// Only the last answer is shown, and only if the wait fails: the others all say "not yet".
constexpr const char* kWaitUntilReady = R"(
give_up() { [ -z "$last" ] || printf '%s\n' "$last" >&2; exit "$1"; }
trap 'give_up 1' TERM
last=
until said=$(bash -eo pipefail -c "$1" bash "${@:2}" 2>&1); do
  code=$? last=${said:-$last}
  [ "$code" != 127 ] || give_up 127
  sleep 0.05
done
)";

/// A `finally` step may stop it, and so does an interrupt.
bool was_meant_to_end(const ActiveStep& server, const AttemptRecord& attempt,
                      const AttemptResult& result) {
  const RunRecord& run = server.run;
  return run.sandbox_state != SandboxState::kOpen ||
         run.sandbox_generation != attempt.sandbox_generation || result.interrupted ||
         run.cancel_level != CancelLevel::kNone ||
         (run.stage != Stage::kSteps && !server.spec.in_finally);
}

std::string how_the_server_died(const ActiveStep& server, const AttemptResult& result) {
  if (result.ending == Ending::kExited && result.code == 0) {
    return "The server exited with code 0 while the run still needed it: keep it in the foreground";
  }
  return "The server ended while the run still needed it. " +
         describe_failure(server, result).message;
}

}  // namespace

const std::string* ready_test_of(const Step& spec) {
  const auto* run = std::get_if<RunAction>(&spec.action);
  return run != nullptr && run->ready ? &*run->ready : nullptr;
}

void begin_service(Transaction& tx, const ActiveStep& step) {
  if (executor_of(step) != ExecutorKind::kLocal) {
    throw invalid(
        fmt::format("The `service` of step '{}' cannot run on Slurm, where each step is a "
                    "job of its own: give it `executor: local`",
                    step.spec.name));
  }
  if (!open_sandbox(tx, step.run)) return enter_phase(tx, step, Phase::kHeld);
  // So that a retry starts it again.
  step.row.left_processes = true;
  StepRecord row = new_step(step.run, step.spec, step.row.visit);
  row.name = step.row.name + ":server";
  row.kind = kServerKind;
  row.parent = row.scope = step.row.key;
  row.condition_passed = row.left_processes = true;
  tx.insert(row);
  launch_command(tx, active_step(tx, row.key));
  if (const Failure& error = tx.step(row.key).error) throw invalid(error.message);
  queue_command(tx, step);
}

void describe_wait_until_ready(const std::string& ready, AttemptSpec& spec) {
  spec.arguments = {"bash"};
  spec.script = kWaitUntilReady;
  spec.script_in_file = false;
  spec.script_arguments.insert(spec.script_arguments.begin(), ready);
  spec.stdin_text.clear();
}

void server_ended(Transaction& tx, const ActiveStep& server, AttemptRecord& attempt,
                  const AttemptResult& result) {
  if (was_meant_to_end(server, attempt, result)) {
    attempt.exit_code.reset();
    close_attempt(tx, attempt, AttemptStatus::kSucceeded);
    return record_step_end(tx, server.row, Phase::kSucceeded);
  }
  attempt.error = {failure::kServiceDied,
                   masked_for(tx, server.run, how_the_server_died(server, result)),
                   server.row.name};
  close_attempt(tx, attempt, AttemptStatus::kFailed);
  server.row.error = attempt.error;
  record_step_end(tx, server.row, Phase::kFailed);
  if (!server.spec.continue_on_error) fail_run(tx, server.run, server.row.error);
  cancel_step(tx, active_step(tx, server.row.parent), CancelLevel::kGraceful);
}

}  // namespace flow
