#include "cli/attach/attached_command.hpp"
#include "cli/attach/launch.hpp"
#include "cli/commands/flow_files.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/exec_definition.hpp"

namespace flow {
namespace {

/// An `exec` is repeated as one, so that it gets this caller's stdin and not an empty one.
std::optional<AttachedCommand> as_attached_command(Context& context, const Arguments& arguments,
                                                   const std::string& run) {
  for (const char* option : {"--detach", "--file", "--executor", "--junit", "--env-file"}) {
    if (arguments.has(option)) return std::nullopt;
  }
  if (context.client().is_remote() || !is_exec_flow(context.brief_run(run).flow))
    return std::nullopt;
  const WithJson<RunView> earlier = context.get(run_route(run));
  const std::vector<StepView>& steps = earlier.steps.or_empty();
  return AttachedCommand{.several_attempts = !arguments.has("--no-retry") && !steps.empty() &&
                                             steps.front().max_attempts > 1,
                         .log_all = arguments.has("--idempotency-key"),
                         .quiet = arguments.has("--quiet")};
}

int retry_run(Context& context, const Arguments& arguments) {
  Json body = new_run_body(context, arguments, Caller::current());
  if (const auto from = arguments.find("--from")) body["from"] = *from;
  if (const auto file = arguments.find("--file"))
    body["files"] = files_to_send(file_argument(file));
  const std::string run = context.run_to_change(arguments.text("RUN"));
  const std::string route = run_route(run) + "/retry";
  if (const auto command = as_attached_command(context, arguments, run)) {
    return exec_attached(context, *command, route, std::move(body), Caller::current());
  }
  return launch_run(context, arguments, route, body);
}

}  // namespace

Command retry_command() {
  return {
      .name = "retry",
      .summary = "Run a flow again from where it failed",
      .details =
          "This makes a new run, which obeys the run limits and gets your current environment. It "
          "reuses the outputs of the steps that succeeded, and says which. A step runs again if it "
          "left a process running or a file in $FLOW_SANDBOX_DIR. With --file, a step that has "
          "changed runs again too, as do all the steps after it, and approvals are asked again.\n"
          "The command of an `exec` runs as it would under `exec`: it reads your stdin, not the "
          "earlier run's, and flowctl exits with its code.",
      .positionals = {run_positional()},
      .options = with_run_options({{"--from", "STEP", "Run again from this step"},
                                   {.name = "--file",
                                    .value = "FILE",
                                    .help = "Use this corrected file instead of the original flow",
                                    .complete = Complete::kFile}}),
      .examples = {{"flowctl retry last --file release.yaml", "Continue after fixing the file"}},
      .handler = retry_run};
}

}  // namespace flow
