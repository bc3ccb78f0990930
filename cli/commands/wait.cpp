#include "cli/attach/follower.hpp"
#include "cli/render/describe.hpp"

namespace flow {
namespace {

void tell_outcome(Context& context, const RunView& run) {
  context.note(context.err().fold(describe_outcome(run)));
  if (run.status != Status::kFailed) return;
  for (const std::string& command : recovery_commands(run, context.invocation())) {
    context.note("    " + command);
  }
}

int wait_for_runs(Context& context, const Arguments& arguments) {
  const std::vector<std::string>& given = arguments.all("RUN");
  std::vector<std::string> routes;
  routes.reserve(given.size());
  for (const std::string& run : given) {
    // Of several, a mistyped one is refused now and not after the others have ended.
    routes.push_back(given.size() == 1 ? context.pinned_run_route(run)
                                       : run_route(context.brief_run(run).id));
  }
  std::vector<RawJson> runs;
  int code = 0;
  for (const std::string& route : routes) {
    WithJson<RunView> run =
        context.client().call({.method = "GET",
                               .target = route,
                               .query = {{"brief", context.json() ? "false" : "true"}},
                               .waits_for_end = true});
    if (!arguments.has("--quiet")) tell_outcome(context, run);
    if (const int own = exit_code_of_run(run); own != 0 && code != kExitFailed) code = own;
    if (context.json()) runs.push_back(std::move(run));
  }
  if (context.json()) context.print_replies(runs);
  return code;
}

}  // namespace

Command wait_command() {
  return {.name = "wait",
          .summary = "Wait for runs to end",
          .details =
              "It exits 0 if all succeeded, 1 if any failed, 130 if one was cancelled, and 75 if a "
              "newer request replaced one. Ctrl-C does not cancel the runs. With --json it gives "
              "the run, or a list if there are several.",
          .positionals = {run_positional(Count::kOneOrMore)},
          .options = {{"--quiet", "", "Do not say how each ended", 'q'}},
          .examples = {{R"(flowctl wait "$build" "$lint")", "Wait for two detached runs"}},
          .handler = wait_for_runs};
}

}  // namespace flow
