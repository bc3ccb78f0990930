#include "cli/commands/history.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"

namespace flow {
namespace {

RawJson fetch_run_pages(Context& context, const Arguments& arguments) {
  std::string filter = context.json() ? "" : "&brief=true";
  filter += flow_filter(context, arguments.find("--flow")) + option_filters(arguments, {"status"});
  if (const auto parent = arguments.find("--parent")) {
    filter += "&parent=" + context.brief_run(*parent).id;
  }
  return fetch_history(context, arguments, "runs", filter + since_filter(arguments));
}

std::string origin_of(const RunView& run) { return run.project.empty() ? run.folder : run.project; }

Table runs_table(const std::vector<RunView>& runs) {
  const bool mixed = std::ranges::any_of(
      runs, [&](const RunView& run) { return origin_of(run) != origin_of(runs.front()); });
  std::vector<std::string_view> headers{"RUN",  "FLOW",    "STATUS", "CREATED",
                                        "TIME", "TRIGGER", "ERROR"};
  if (mixed) headers.insert(headers.end() - 1, "PROJECT");
  Table table(headers);
  for (const RunView& run : runs) {
    std::vector<Cell> row{run.id,
                          flow_at(run.flow, run.version),
                          status_cell(run.status),
                          relative_time(run.created_at),
                          elapsed_text(run, wall_now()),
                          run.trigger};
    if (mixed) row.emplace_back(origin_of(run));
    if (run.status == Status::kFailed && run.error) {
      row.emplace_back((run.error->step.empty() ? "" : run.error->step + ": ") + run.error->type);
    }
    if (run.status == Status::kSucceeded && run.passed_on_retry)
      row.emplace_back("passed on a retry", Colour::kYellow);
    table.add(std::move(row));
  }
  return table;
}

int list_recent_runs(Context& context, const Arguments& arguments) {
  const WithJson<std::vector<RunView>> runs = fetch_run_pages(context, arguments);
  context.print_list(
      runs, runs_table,
      arguments.has("--flow") ? "No runs. 'flowctl flows' lists the flows' names." : "No runs.");
  return 0;
}

}  // namespace

Command runs_command() {
  return {.name = "runs",
          .summary = "List runs, newest first",
          .options = {{.name = "--flow",
                       .value = "NAME",
                       .help = "Show only this flow",
                       .complete = Complete::kFlow},
                      {"--status", "STATUS",
                       "Show only these statuses, separated by commas: PENDING, RUNNING, PAUSED, "
                       "WAITING_APPROVAL, SUCCEEDED, FAILED or CANCELLED"},
                      {.name = "--parent",
                       .value = "RUN",
                       .help = "Show only this run's children",
                       .complete = Complete::kRun},
                      {"--since", "DURATION", "Only those started within this time, such as 2h"},
                      history_limit_option()},
          .examples = {{"flowctl runs --flow nightly --status failed", ""}},
          .handler = list_recent_runs};
}

}  // namespace flow
