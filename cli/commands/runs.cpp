#include <algorithm>

#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kRunsPerPage = 1000;

Json fetch_run_pages(Context& context, const Arguments& arguments) {
  std::string filter;
  if (const auto flow = arguments.find("--flow")) filter += "&flow=" + url_escape(*flow);
  if (auto status = arguments.find("--status")) {
    for (char& c : *status) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    filter += "&status=" + url_escape(*status);
  }
  if (const auto parent = arguments.find("--parent")) {
    filter += "&parent=" + member_text(context.get(run_route(*parent)), "id");
  }
  const auto wanted = static_cast<std::size_t>(arguments.integer("--limit", 1).value_or(20));
  Json runs = Json::array();
  for (std::string before; runs.size() < wanted;) {
    std::string target =
        "/v1/runs?limit=" + std::to_string(std::min(wanted - runs.size(), kRunsPerPage));
    Json page = context.get(target.append(filter).append(before));
    for (Json& run : page.at("runs")) runs.push_back(std::move(run));
    if (member(page, "next").is_null()) break;
    before = "&before=" + url_escape(member_text(page, "next"));
  }
  return runs;
}

int list_recent_runs(Context& context, const Arguments& arguments) {
  const Json runs = fetch_run_pages(context, arguments);
  if (context.json()) {
    context.print_json(runs);
    return 0;
  }
  Table table({"RUN", "FLOW", "STATUS", "CREATED", "TIME", "TRIGGER", "ERROR"});
  for (const Json& run : runs) {
    const std::string status = member_text(run, "status");
    const Json& error = member(run, "error");
    const std::string step = member_text(error, "step");
    table.add(
        {member_text(run, "id"), member_text(run, "flow") + '@' + member_text(run, "version"),
         status_cell(status), relative_time(member(run, "created_at")),
         elapsed_text(run, wall_now()), member_text(run, "trigger"),
         status != "FAILED" ? "" : (step.empty() ? "" : step + ": ") + member_text(error, "type")});
  }
  context.print_table(table, "No runs.");
  return 0;
}

}  // namespace

Command runs_command() {
  return {.name = "runs",
          .summary = "List runs, newest first",
          .options = {{.name = "--flow",
                       .value = "NAME",
                       .help = "Only this flow's",
                       .complete = Complete::kFlow},
                      {"--status", "STATUS",
                       "Only these, with commas: PENDING, RUNNING, PAUSED, WAITING_APPROVAL, "
                       "SUCCEEDED, FAILED or CANCELLED"},
                      {.name = "--parent",
                       .value = "RUN",
                       .help = "Only this run's children",
                       .complete = Complete::kRun},
                      {"--limit", "N", "How many (default: 20)", 'n'}},
          .examples = {{"flowctl runs --flow nightly --status failed", ""}},
          .handler = list_recent_runs};
}

}  // namespace flow
