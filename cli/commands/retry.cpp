#include "cli/attach/launch.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

int retry_run(Context& context, const Arguments& arguments) {
  Json body = new_run_body(context, arguments, Caller::current());
  if (const auto from = arguments.find("--from")) body["from"] = *from;
  if (const auto file = arguments.find("--file")) body["files"] = flow_files_json(*file);
  return launch_run(context, arguments,
                    run_route(context.run_to_change(arguments.text("RUN"))) + "/retry", body);
}

}  // namespace

Command retry_command() {
  return {.name = "retry",
          .summary = "Run a flow again from where it failed",
          .details =
              "This makes a new run, which obeys the run limits and gets your present environment. "
              "It reuses the outputs of the steps that succeeded, and says which. A step runs "
              "again if it left a process "
              "or a file in the sandbox. With --file, so does a step that has changed, with all "
              "that follows it, and "
              "approvals are asked again.",
          .positionals = {run_positional()},
          .options = with_run_options({{"--from", "STEP", "Run again from this step"},
                                       {.name = "--file",
                                        .value = "FILE",
                                        .help = "Use this mended definition",
                                        .complete = Complete::kFile}}),
          .examples = {{"flowctl retry last --file release.yaml", "Go on after mending the file"}},
          .handler = retry_run};
}

}  // namespace flow
