#include <fmt/format.h>

#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"
#include "shared/protocol/activity.hpp"

namespace flow {
namespace {

std::vector<Cell> work_cells(const WorkView& work) {
  return {work.run_id, work.flow, work.step.empty() ? Cell("-") : Cell(work.step),
          format_elapsed(wall_now() - work.since)};
}

std::string live_state_text(const LiveAttemptView& attempt) {
  std::string text =
      attempt.attempt == 0 ? "tests its if" : fmt::format("runs attempt {}", attempt.attempt);
  const JobView& job = attempt.job.or_empty();
  if (!job.id.empty()) text += " as Slurm job " + job.id;
  if (!job.node.empty()) text += " on " + job.node;
  return job.reason.empty() ? text : text + ": " + job.reason;
}

Table activity_table(const ActivityView& activity) {
  Table table({"RUN", "FLOW", "STEP", "AGE", "PID", "CPU", "MEMORY", "STATE"});
  for (const LiveAttemptView& attempt : activity.attempts) {
    std::vector<Cell> row = work_cells(attempt);
    row.emplace_back(attempt.pid ? std::to_string(*attempt.pid) : "-");
    row.emplace_back(attempt.cpu_ms ? format_elapsed(Duration(*attempt.cpu_ms)) : "-");
    row.emplace_back(attempt.memory_bytes.transform(format_size).value_or("-"));
    row.emplace_back(live_state_text(attempt), Colour::kCyan);
    table.add(std::move(row));
  }
  for (const LiveWaitView& wait : activity.waits) {
    std::vector<Cell> row = work_cells(wait);
    row.insert(row.end(), 3, "-");
    row.emplace_back(
        wait.reason +
            (wait.until ? " (" + format_elapsed(*wait.until - wall_now()) + " left)" : ""),
        Colour::kYellow);
    table.add(std::move(row));
  }
  return table;
}

int show_activity(Context& context, const Arguments& /*arguments*/) {
  const WithJson<ActivityView> activity = context.get("/v1/ps");
  context.print_list(activity, activity_table, "Nothing runs or waits.");
  if (context.json()) return 0;
  if (activity.more)
    context.note("More are left out; 'flowctl runs --status' and 'flowctl queue' list them");
  for (const DrainView& drain : activity.drains) context.note(drain_text(drain));
  return 0;
}

}  // namespace

Command ps_command() {
  return {.name = "ps",
          .summary = "Show what is running now, and what is waiting and why",
          .details =
              "CPU is the time that an attempt's processes have used so far, and MEMORY is the sum "
              "of their resident sizes.",
          .examples = {{"watch flowctl ps", ""}},
          .handler = show_activity};
}

}  // namespace flow
