#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

std::string describe_cancellation(const RunView& run) {
  const Status status = run.status;
  const std::string name = "Run " + run.id;
  if (status == Status::kCancelled) return name + " is cancelled";
  if (status > Status::kCancelled) return "Request " + run.id + " was " + status_words(status);
  return name +
         (has_ended(status) ? " had already " + status_words(status) : " is being cancelled");
}

int cancel_runs(Context& context, const Arguments& arguments) {
  const std::vector<std::string>& given = arguments.all("RUN");
  std::vector<RawJson> results;
  int code = 0;
  for (const std::string& run : given) {
    try {
      results.push_back(context.send(
          "POST", run_route(context.run_to_change(run)) + "/cancel?" + context.brevity()));
      if (!context.json()) context.print(describe_cancellation(results.back().as<RunView>()));
    } catch (const Error& error) {
      // One wrong id must not leave the runs after it going.
      if (given.size() == 1 || exit_code_for(error) != kExitUsage) throw;
      context.note("flowctl: " + std::string(error.what()));
      results.push_back(RawJson::of(error.to_json()));
      code = kExitUsage;
    }
  }
  if (context.json()) context.print_replies(results);
  return code;
}

}  // namespace

Command cancel_command() {
  return {.name = "cancel",
          .summary = "Cancel runs, and their children",
          .details =
              "Their processes get TERM, and KILL after the grace period; then their 'finally' "
              "steps run. A second cancel stops those too. It returns at once: 'flowctl wait' "
              "waits for the clean-up.",
          .positionals = {run_positional(Count::kOneOrMore)},
          .examples = {{"flowctl cancel last",
                        "Cancel the newest run, if you started it in this checkout"}},
          .handler = cancel_runs};
}

}  // namespace flow
