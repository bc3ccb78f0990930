#include "daemon/engine/steps/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "daemon/engine/runs/added_masks.hpp"
#include "daemon/engine/runs/host.hpp"
#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/engine/runs/sandbox.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "daemon/engine/steps/pause.hpp"
#include "daemon/engine/steps/service.hpp"
#include "daemon/engine/steps/sources.hpp"
#include "daemon/store/attempts.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/directive.hpp"
#include "shared/supervisor/verdict.hpp"

namespace flow {
namespace {

/// One command's end, from the result to the step's next phase.
class CommandEnd {
 public:
  CommandEnd(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt)
      : tx_(tx), step_(step), attempt_(attempt) {}

  void conclude(const AttemptResult& result) {
    const bool exited = result.ending == Ending::kExited;
    const bool succeeded = exited && result.code == 0;
    const bool cancelled = step_.row.cancel_level != CancelLevel::kNone;
    // Work that was done counts even if a cancel was on its way, unless the step needs to go on.
    if (cancelled && (!succeeded || attempt_.is_condition() || !result.directive.empty())) {
      close_attempt(tx_, attempt_, AttemptStatus::kCancelled);
      end_step(tx_, step_, Phase::kCancelled);
    } else if (attempt_.is_condition() && exited) {
      conclude_condition(result);
    } else if (succeeded) {
      conclude_success(result);
    } else {
      const CommandFailure cause = describe_failure(step_, result);
      fail(cause.type, cause.message, cause.retryable);
    }
  }

 private:
  void fail(const char* type, const std::string& message, bool retryable,
            std::optional<Duration> delay = std::nullopt) {
    attempt_.error = {type, masked_for(tx_, step_.run, message)};
    close_attempt(tx_, attempt_, AttemptStatus::kFailed);
    if (retryable) return retry_or_fail(tx_, step_, attempt_.error, delay);
    fail_step(tx_, step_, type, attempt_.error.message);
  }

  void conclude_condition(const AttemptResult& result) {
    if (result.code > 1 || (result.code == 1 && result.wrote_stderr)) {
      return fail(failure::kStepFailed,
                  fmt::format("Its `if` exited with code {}{}. A test must exit 0 to run the step, "
                              "or exit 1 with nothing on stderr to skip it",
                              result.code, result.wrote_stderr ? " and wrote to stderr" : ""),
                  false);
    }
    close_attempt(tx_, attempt_, AttemptStatus::kSucceeded);
    if (result.code == 1) return end_step(tx_, step_, Phase::kSkipped);
    step_.row.condition_passed = true;
    step_.row.attempts_used = 0;
    continue_step(tx_, step_);
  }

  void conclude_success(const AttemptResult& result) {
    const AttemptVerdict verdict = verdict_on(result);
    if (!verdict.flaw.empty()) {
      return fail(failure::kStepOutput, fmt::format("Step '{}': {}", step_.row.name, verdict.flaw),
                  false);
    }
    if (!verdict.failed) step_.row.output = tx_.context(step_.run).guard(tx_.vault, verdict.output);
    verdict.directive ? follow(*verdict.directive) : succeed();
  }

  void follow(const Directive& directive) {
    switch (directive.kind) {
      case Directive::Kind::kGoto:
        return go_to(directive.argument);
      case Directive::Kind::kFinish:
        step_.row.finishes_run = true;
        return succeed();
      case Directive::Kind::kFail:
        return fail(failure::kStepFailed, directive.argument, false);
      case Directive::Kind::kRetry:
        return fail(failure::kStepFailed, "The command asked for another attempt", true,
                    directive.duration);
      case Directive::Kind::kPause:
        close_attempt(tx_, attempt_, AttemptStatus::kSucceeded);
        return fail_step_on_error(tx_, step_, [&] {
          wait_for_signal(tx_, step_, directive.argument, directive.correlation,
                          directive.duration.value_or(Duration{}));
        });
    }
  }

  void go_to(const std::string& target) {
    const std::vector<std::string>& allowed = step_.spec.next;
    if (is_set(step_.row.parent) || step_.spec.in_finally) {
      return fail(failure::kStepFailed,
                  "`step goto` works only in a top-level step, outside `for_each` and `finally`",
                  false);
    }
    if (!std::ranges::contains(allowed, target)) {
      return fail(failure::kStepFailed,
                  fmt::format("`step goto {0}` is not allowed: add '{0}' to this step's `next`, "
                              "which is [{1}]",
                              target, fmt::join(allowed, ", ")),
                  false);
    }
    step_.row.next_step = target;
    succeed();
  }

  void succeed() {
    close_attempt(tx_, attempt_, AttemptStatus::kSucceeded);
    end_step(tx_, step_, Phase::kSucceeded);
  }

  Transaction& tx_;
  const ActiveStep& step_;
  AttemptRecord& attempt_;
};

void update_sandbox(Transaction& tx, const ActiveStep& step, const AttemptRecord& attempt,
                    const AttemptResult& result) {
  step.row.left_processes = step.row.left_processes || result.left_processes;
  step.row.left_files = step.row.left_files || result.left_files;
  if (attempt.sandbox_generation != step.run.sandbox_generation) return;
  if (result.left_processes || result.left_files) occupy_sandbox(tx, step.run);
  if (result.ending == Ending::kSandboxExpired) release_sandbox(tx, step.run);
}

}  // namespace

void command_ended(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt,
                   const AttemptResult& result) {
  attempt.exit_code = exit_code_of(result);
  if (result.used.memory_bytes > 0) {
    attempt.cpu_ms = result.used.cpu.count();
    attempt.peak_memory_bytes = result.used.memory_bytes;
  }
  if (result.finished_at != WallTime{}) attempt.finished_at = result.finished_at;
  attempt.log_in_file = !result.inline_log;
  attempt.log_inline = result.inline_log && !result.inline_log->empty();
  update_sandbox(tx, step, attempt, result);
  add_masks(tx, step.run, result.masks);
  if (result.interrupted) host_interrupted(tx, step);
  note_source_check(tx, step, result);
  if (step.row.is_server()) {
    server_ended(tx, step, attempt, result);
  } else {
    CommandEnd(tx, step, attempt).conclude(result);
  }
  if (attempt.log_inline) store::set_inline_log(tx.db, attempt.key, {result.inline_log.value()});
  tx.after_commit(effect::ForgetAttempt{attempt.id()});
}

}  // namespace flow
