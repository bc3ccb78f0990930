#include "cli/attach/attached_command.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "cli/attach/follower.hpp"
#include "cli/attach/stdio_server.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr int kExitNotExecutable = 126;
constexpr int kExitNotFound = 127;
constexpr int kExitBrokenPipe = 128 + SIGPIPE;

/// Deals with a stdout that comes by way of the log.
class CommandFollower final : public Follower {
 public:
  CommandFollower(Context& context, bool hold_output)
      : Follower(context, Voice::kDelays), held_(hold_output ? open_temporary_file() : Fd()) {}

  [[nodiscard]] const Fd& held() const { return held_; }
  [[nodiscard]] bool stopped_for_stdout() const { return stopped_for_stdout_; }

 private:
  void on_event(const ProgressEvent& event) override {
    const auto* started = std::get_if<AttemptStartedEvent>(&event);
    if (held_ && started != nullptr && started->number > newest_attempt_) {
      newest_attempt_ = started->number;
      held_ = open_temporary_file();
    }
    Follower::on_event(event);
  }

  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) override {
    if (held_ && !is_stderr) {
      write_all(held_.get(), bytes);
      return;
    }
    Follower::on_output(attempt, is_stderr, bytes);
    // By itself the command would now die of SIGPIPE; with no cap on its log, it must not go on.
    if (stdout_closed() && !std::exchange(stopped_for_stdout_, true)) std::raise(SIGTERM);
  }

  Fd held_;
  std::int64_t newest_attempt_ = 1;
  bool stopped_for_stdout_ = false;
};

/// A terminal shows every attempt as it happens; a pipe or file must get only the last.
bool stdout_is_device() {
  struct stat status{};
  return ::fstat(STDOUT_FILENO, &status) == 0 && S_ISCHR(status.st_mode);
}

int command_exit_code(const Context& context, const AttachedCommand& command, const RunView& run) {
  if (run.status == Status::kCancelled && Interrupts::count() == 0) {
    context.note("flowctl: Run " + run.id + " was cancelled");
  }
  if (run.status != Status::kFailed) return exit_code_of_run(run);
  const FailureView error = run.error.value_or(FailureView{});
  if (error.type == "StepTimeoutError") {
    context.note("flowctl: The command timed out (--timeout " + command.timeout + ')');
    return kExitTimedOut;
  }
  const std::vector<AttemptView>& attempts = run.steps.or_empty().at(0).attempts;
  const int exit_code = attempts.empty() ? 0 : attempts.back().exit_code.value_or(0);
  const int code = exit_code > 0 ? exit_code : kExitFailed;
  const bool speaks_for_itself = error.type == "StepFailedError" && exit_code > 0 &&
                                 code != kExitNotExecutable && code != kExitNotFound;
  if (!speaks_for_itself) context.note("flowctl: " + error.message);
  return code;
}

}  // namespace

int exec_attached(Context& context, const AttachedCommand& command, Json body, Caller caller) {
  const bool hold = command.several_attempts && !context.json() && !stdout_is_device();
  StdioServer::Plan plan{.replay_input = command.several_attempts};
  if (!command.log_stdout) {
    plan.output = context.json() ? STDERR_FILENO : STDOUT_FILENO;
    plan.hold_output = hold;
  }
  CommandFollower follower(context, hold && command.log_stdout);
  StdioServer server(plan);
  caller.stdio_socket = server.socket_name();
  body["caller"] = to_base64(caller.encode());
  const auto run = follower.follow(start_call("/v1/runs", body));
  const Fd held = server.finish();
  if (hold) follower.pass_on(held ? held : follower.held());
  if (context.json()) context.print_reply(run);
  const int code = command_exit_code(context, command, run);
  if (follower.lost_output()) return kExitOutputLost;
  return follower.stopped_for_stdout() && code == kExitCancelled ? kExitBrokenPipe : code;
}

}  // namespace flow
