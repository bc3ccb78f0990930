#include "daemon/engine/steps/command.hpp"

#include <fmt/format.h>

#include <csignal>
#include <cstring>

namespace flow {
namespace {

std::string signal_name(int number) {
  const char* name = ::sigabbrev_np(number);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", number);
}

std::string describe_exit(int code) {
  std::string hint;
  if (code == kExitNotFound) hint = " (command not found)";
  if (code == kExitNotExecutable) hint = " (command not executable)";
  if (code == kExitSignalBase + SIGPIPE) {
    hint =
        " (SIGPIPE: a command wrote to a pipe whose reader, such as `head`, had ended, and "
        "`pipefail` counts that as a failure; `set +o pipefail` allows it)";
  }
  return fmt::format("The command exited with code {}{}", code, hint);
}

std::string describe_signal(int number) {
  return fmt::format(
      "The command was killed by {}, which flowd did not send{}", signal_name(number),
      number == SIGKILL ? ": another process did, or the system ran out of memory" : "");
}

}  // namespace

CommandFailure describe_failure(const ActiveStep& step, const AttemptResult& result) {
  switch (result.ending) {
    case Ending::kExited:
      return {failure::kStepFailed, describe_exit(result.code)};
    case Ending::kSignalled:
      return {failure::kStepFailed, describe_signal(result.code)};
    case Ending::kTimedOut: {
      const Deadline deadline = deadline_of(step);
      return {failure::kStepTimeout,
              fmt::format("The command timed out after {} ({})", format_duration(deadline.length),
                          deadline.origin)};
    }
    case Ending::kSandboxExpired:
      return {failure::kSandboxExpired,
              fmt::format("The run's sandbox reached its lifetime of {} (sandbox_lifetime_seconds)",
                          format_duration(step.flow.sandbox_lifetime))};
    case Ending::kLogLimit:
      return {failure::kLogLimit,
              fmt::format("The command wrote more than {} bytes (max_log_bytes)",
                          step.flow.max_log_bytes)};
    case Ending::kLogFailed:
      return {failure::kLogLimit, result.detail};
    case Ending::kNotFound:
    case Ending::kNotExecutable:
    case Ending::kLaunchFailed:
      return {failure::kStepFailed, result.detail};
    case Ending::kUnrunnable:
      return {failure::kStepSetup, result.detail, false};
    case Ending::kCancelled:
      return {failure::kAttemptLost, "Its supervisor was told to stop, though not by flowd"};
    case Ending::kLost:
      break;
  }
  return {failure::kAttemptLost,
          result.detail.empty() ? "The attempt was lost with its machine" : result.detail};
}

}  // namespace flow
