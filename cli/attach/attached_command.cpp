#include "cli/attach/attached_command.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/format.h>
#include <csignal>

#include "cli/attach/command_stdio.hpp"
#include "cli/attach/follower.hpp"
#include "cli/attach/host.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/supervisor/attempt.hpp"

namespace flow {
namespace {

/// Thrown out of a runner's stream, which will bring nothing that is still worth the wait.
struct UntoldEnd {
  AttemptResult result;
};

/// The command's supervisor passes its output on, so the log is relayed only of a run that this
/// call has joined by its idempotency key.
class CommandFollower final : public Follower {
 public:
  CommandFollower(Context& context, Voice voice, Host& host, LeaseRenewer* renewer,
                  bool hold_output)
      : Follower(context, voice, &host), renewer_(renewer), hold_output_(hold_output) {}

  /// What the joined run's last attempt wrote to stdout, where that is held.
  [[nodiscard]] const Fd& held() const { return held_; }

 private:
  void on_event(const ProgressEvent& event) override {
    const auto* started = std::get_if<AttemptStartedEvent>(&event);
    if (hold_output_ && has_joined() && started != nullptr && started->number > newest_attempt_) {
      newest_attempt_ = started->number;
      held_ = open_temporary_file();
    }
    if (renewer_ != nullptr && !has_joined()) renewer_->on_event(event);
    Follower::on_event(event);
  }

  Interest interest() override {
    Interest all = Follower::interest();
    if (renewer_ != nullptr) all.watches.push_back({renewer_->fd(), POLLIN});
    return all;
  }

  Next on_wake() override {
    if (auto result = renewer_ != nullptr ? renewer_->take_untold_result() : std::nullopt)
      throw UntoldEnd{std::move(*result)};
    return Follower::on_wake();
  }

  [[nodiscard]] bool has_work_under_way() const override {
    return renewer_ != nullptr && renewer_->is_in_attempt();
  }

  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) override {
    if (held_ && !is_stderr) return write_all(held_.get(), bytes);
    if (has_joined()) Follower::on_output(attempt, is_stderr, bytes);
  }

  LeaseRenewer* renewer_;
  bool hold_output_;
  Fd held_;
  std::int64_t newest_attempt_ = 0;
};

bool is_device(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && S_ISCHR(status.st_mode);
}

/// A terminal shows every attempt as it happens, and so does a log that has both streams. A pipe or
/// file of data must get only the last.
CommandStdio::Plan plan_stdio(const Context& context, const AttachedCommand& command) {
  CommandStdio::Plan plan{.replay_input = command.several_attempts,
                          .output = context.json() ? STDERR_FILENO : STDOUT_FILENO};
  if (!command.several_attempts) return plan;
  plan.hold[0] = !is_device(plan.output) && !are_one_output(plan.output, STDERR_FILENO);
  plan.hold[1] = command.quiet && !is_device(STDERR_FILENO);
  return plan;
}

int exit_code_after_cancel(const Context& context, const RunView& run, const AttemptView& last) {
  if (Interrupts::count() == 0) context.note("flowctl: Run " + run.id + " was cancelled");
  return last.status == Status::kCancelled && last.exit_code > 0 ? *last.exit_code : kExitCancelled;
}

int command_exit_code(const Context& context, const AttachedCommand& command, const RunView& run) {
  if (run.status == Status::kSucceeded) return 0;
  const std::vector<AttemptView>& attempts = run.steps.or_empty().at(0).attempts;
  const AttemptView last = attempts.empty() ? AttemptView{} : attempts.back();
  if (run.status == Status::kCancelled) return exit_code_after_cancel(context, run, last);

  const FailureView error = run.error.value_or(FailureView{});
  if (error.type == "StepTimeoutError") {
    const std::string option =
        command.timeout.empty() ? "" : " (--timeout " + command.timeout + ')';
    context.note("flowctl: The command timed out" + option);
    return kExitTimedOut;
  }
  const int code = last.exit_code > 0 ? *last.exit_code : kExitFailed;
  const bool speaks_for_itself = error.type == "StepFailedError" && last.exit_code > 0 &&
                                 code != kExitNotExecutable && code != kExitNotFound;
  if (!speaks_for_itself) context.note("flowctl: " + error.message);
  if (command.lease && error.type == "AttemptLostError") return kExitUnavailable;
  return error.type == "LogLimitError" ? kExitOutputLost : code;
}

int untold_exit_code(const Context& context, const AttemptResult& result) {
  const std::optional<int> code =
      result.ending == Ending::kTimedOut ? kExitTimedOut : exit_code_of(result);
  const std::string ending = code ? fmt::format(
                                        "The command ended with code {}, but the server could not "
                                        "be told, and will record the run as lost",
                                        *code)
                                  : result.detail;
  const int unavailable = context.report(
      {ErrorKind::kUnavailable, kLeaseLostCode,
       ending.empty() ? "The command was ended, and the server could not be told" : ending});
  return code.value_or(unavailable);
}

}  // namespace

int exec_attached(Context& context, const AttachedCommand& command, const std::string& route,
                  Json body, Caller caller) {
  const CommandStdio::Plan plan = plan_stdio(context, command);
  CommandStdio stdio(plan);
  Host host({.transparent = true,
             .input_spool = stdio.input_spool(),
             .stores = {command.log_all,
                        command.log_all || (!command.lease && ::isatty(STDERR_FILENO) == 0)},
             .shares_group = true,
             .lease = command.lease ? command.lease->lease : nullptr,
             .directory = caller.directory},
            &stdio);
  std::optional<LeaseRenewer> renewer;
  if (command.lease) renewer.emplace(*command.lease, host.new_link());
  CommandFollower follower(context, command.quiet ? Voice::kSilent : Voice::kDelays, host,
                           renewer ? &*renewer : nullptr, plan.hold[0]);
  Interrupts::stand_in_for_command(host.hosting().signals);

  caller.environment.clear();
  caller.needs_host = true;
  if (!command.lease) body["caller"] = to_base64(caller.encode());
  Call call = start_call(route, body);
  if (!body.contains("idempotency_key")) call.query.emplace_back("output", "false");
  call.resumes_itself = command.lease.has_value();
  const auto pass_held_output = [&] {
    const std::array<Fd, 2> held = stdio.finish();
    follower.pass_on(held[1], true);
    follower.pass_on(follower.held() ? follower.held() : held[0], false);
  };
  WithJson<RunView> run;
  try {
    run = follower.follow(std::move(call));
  } catch (const UntoldEnd& end) {
    host.close();
    pass_held_output();
    return untold_exit_code(context, end.result);
  }
  pass_held_output();
  if (context.json()) context.print_reply(run);
  const int code = command_exit_code(context, command, run);
  // A shell stops its script or loop only for a child that Ctrl-C has killed.
  if (code == kExitCancelled && Interrupts::latest() == SIGINT) succumb_to(SIGINT);
  return follower.lost_output() ? kExitOutputLost : code;
}

}  // namespace flow
