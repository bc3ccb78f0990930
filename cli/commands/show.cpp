#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/timeline.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Past this many, a child gets one line, with the id to show it by.
constexpr int kMostChildrenDrawn = 100;
constexpr std::size_t kLongestShownValue = 2000;

Table run_facts(const Json& run) {
  Table table;
  table.add({"Run", {member_text(run, "id"), Colour::kBold}});
  table.add({"Flow", member_text(run, "flow") + '@' + member_text(run, "version")});
  if (!member(run, "project").is_null()) table.add({"Project", member_text(run, "project")});
  table.add({"Folder", member_text(run, "folder")});
  table.add({"Status", status_cell(member_text(run, "status"))});
  table.add({"Trigger", member_text(run, "trigger")});
  if (!member(run, "parent_id").is_null()) table.add({"Parent", member_text(run, "parent_id")});
  if (!member(run, "retry_of").is_null()) table.add({"Retry of", member_text(run, "retry_of")});
  table.add({"Created", exact_time(member(run, "created_at"))});
  table.add({"Time", elapsed_text(run, wall_now())});
  for (const auto& [label, key] : {std::pair{"Input", "input"}, std::pair{"Output", "output"}}) {
    const Json& value = member(run, key);
    if (!value.empty()) table.add({label, clip(printable(dump_json(value)), kLongestShownValue)});
  }
  return table;
}

int show_one_run(Context& context, const Arguments& arguments) {
  const Json run = context.get(run_route(arguments.text("RUN")));
  if (context.json()) {
    context.print_json(run);
    return 0;
  }
  int children = 0;
  const auto fetch_child = [&](const std::string& id) {
    return ++children > kMostChildrenDrawn ? Json() : context.get(run_route(id));
  };
  context.print(run_facts(run).render(context.out()));
  context.out().write(
      render_timeline(run, fetch_child, context.out(), context.invocation(), wall_now()));
  for (const Json& notice : member(run, "notices")) {
    context.print(context.out().fold(json_as_text(notice)));
  }
  if (member(run, "status") == "FAILED") {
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
