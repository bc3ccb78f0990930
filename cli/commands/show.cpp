#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/timeline.hpp"

namespace flow {
namespace {

/// Past this many, a child gets one line, with the id to show it by.
constexpr int kMostChildrenDrawn = 100;
constexpr std::size_t kLongestShownValue = 2000;

Table run_facts(const RunView& run) {
  Table table;
  table.add({"Run", {run.id, Colour::kBold}});
  table.add({"Flow", flow_at(run.flow, run.version)});
  if (!run.project.empty()) table.add({"Project", run.project});
  run.host.empty() ? table.add({"Folder", run.folder}) : table.add({"Host", run.host});
  table.add({"Status", status_cell(run.status)});
  table.add({"Trigger", run.trigger});
  if (!run.scheduled_at.empty()) table.add({"Slot", run.scheduled_at});
  if (!run.parent_id.empty()) table.add({"Parent", run.parent_id});
  if (!run.retry_of.empty()) table.add({"Retry of", run.retry_of});
  if (run.queued_at) table.add({"Queued", exact_time(run.queued_at)});
  if (run.queued_at != run.created_at) table.add({"Created", exact_time(run.created_at)});
  table.add({"Time", elapsed_text(run, wall_now())});
  for (const auto& [label, value] : {std::pair{"Input", &run.input}, {"Output", &run.output}}) {
    const std::string& json = value->or_empty().json;
    if (json.empty() || json == "{}" || json == "[]") continue;
    table.add({label, clip(printable(json), kLongestShownValue)});
  }
  return table;
}

Table checkpoint_table(const std::vector<CheckpointView>& checkpoints) {
  Table table({"CHECKPOINT", "STEP", "STORED", "STDOUT"});
  for (const CheckpointView& one : checkpoints) {
    table.add(
        {one.key, one.step, exact_time(one.created_at), std::to_string(one.stdout_bytes) + " B"});
  }
  return table;
}

int show_one_run(Context& context, const Arguments& arguments) {
  if (context.json()) {
    context.print_reply(context.get(run_route(arguments.text("RUN"))));
    return 0;
  }
  const auto fetch = [&](const std::string& id) {
    return context.get(run_route(id) + "?step_outputs=false").as<RunView>();
  };
  const RunView run = fetch(arguments.text("RUN"));
  int children = 0;
  const auto fetch_child = [&](const std::string& id) {
    return ++children > kMostChildrenDrawn ? RunView() : fetch(id);
  };
  context.print(run_facts(run).render(context.out()));
  context.out().write(
      render_timeline(run, fetch_child, context.out(), context.invocation(), wall_now()));
  if (run.checkpoints)
    context.out().write('\n' + checkpoint_table(*run.checkpoints).render(context.out()));
  for (const std::string& notice : run.notices) context.print(context.out().fold(notice));
  if (run.status > Status::kCancelled) context.print(context.out().fold(describe_outcome(run)));
  if (run.status == Status::kFailed) {
    context.print('\n' + context.out().fold(describe_outcome(run)));
    for (const std::string& command : recovery_commands(run, context.invocation())) {
      context.print("    " + printable(command));
    }
  }
  return 0;
}

}  // namespace

Command show_command() {
  return {.name = "show",
          .summary = "Show a run: its steps, its children and a timeline",
          .positionals = {run_positional()},
          .examples = {{"flowctl show last", ""},
                       {"flowctl show last --json | jq .output", "The run's output"}},
          .handler = show_one_run};
}

}  // namespace flow
