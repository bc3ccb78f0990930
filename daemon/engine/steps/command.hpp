#pragma once

#include <string>
#include "daemon/engine/admission/leases.hpp"
#include "daemon/engine/steps/step.hpp"
#include "daemon/executors/executor.hpp"
#include "shared/supervisor/attempt.hpp"

// Starting a command: a `run` step's, or any step's `if`.
namespace flow {

void begin_action(Transaction& tx, const ActiveStep& step, const RunAction& action);

/// It waits for a worker, unless a cluster runs it.
void queue_command(Transaction& tx, const ActiveStep& step);
void launch_command(Transaction& tx, const ActiveStep& step);

/// For an attempt that was committed, but not started before a crash.
void relaunch_command(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt);

void cancel_command(Transaction& tx, const ActiveStep& step);

/// Records how a command ended, and takes its step on from there.
void command_ended(Transaction& tx, const ActiveStep& step, AttemptRecord& attempt,
                   const AttemptResult& result);

struct CommandFailure {
  const char* type;
  std::string message;
  bool retryable = true;
};

/// For any end but an exit with code 0.
CommandFailure describe_failure(const ActiveStep& step, const AttemptResult& result);

struct Deadline {
  Duration length;
  std::string origin;  ///< Where it was set, for the message of a timeout.
};

Deadline deadline_of(const ActiveStep& step);
ExecutorKind executor_of(const ActiveStep& step);

/// All but the id of the step's next command. Throws Error for what no retry could mend.
AttemptSpec describe_command(Transaction& tx, const ActiveStep& step, std::int64_t attempt_number);

// A command that runs on another machine. No executor hears of it, so nothing runs here.

Lease lease_of(const RunRecord& run, const AttemptRecord& attempt);

/// Its runner's report. With `last`, no attempt is to follow.
void end_leased_attempt(Transaction& tx, const AttemptEnded& report, bool last);

}  // namespace flow
