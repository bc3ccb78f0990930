#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/exec_definition.hpp"

namespace flow {
namespace {

Cell last_run_cell(const std::optional<RunView>& run) {
  if (!run) return "-";
  return {std::string(name_of(run->status)) + ' ' + relative_time(run->created_at),
          status_colour(run->status)};
}

std::string project_of(const FlowSummary& flow) {
  if (!flow.project.empty()) return flow.project;
  if (is_exec_flow(flow.name)) return "-";
  return flow.path.substr(0, flow.path.rfind('/'));
}

Table flows_table(const std::vector<FlowSummary>& flows) {
  Table table({"NAME", "VERSION", "IN FLIGHT", "LAST RUN", "LIMITS", "PROJECT", "DESCRIPTION"});
  for (const FlowSummary& flow : flows) {
    table.add({flow.name, std::to_string(flow.version), std::to_string(flow.in_flight),
               last_run_cell(flow.last_run),
               describe_limits(flow.run_limits) + (flow.pinned.parse().empty() ? "" : " (pinned)"),
               project_of(flow), flow.description});
  }
  return table;
}

int list_flows(Context& context, const Arguments& /*arguments*/) {
  context.print_list(context.get("/v1/flows").as<FlowList>().flows, flows_table,
                     "No flows yet. 'flowctl init' writes one.");
  return 0;
}

Table versions_table(const std::vector<VersionView>& versions) {
  Table table({"VERSION", "STORED", "LIMITS", "FILE"});
  for (const VersionView& version : versions) {
    table.add({std::to_string(version.version) + (version.current ? " (current)" : ""),
               relative_time(version.created_at), describe_limits(version.run_limits),
               version.path});
  }
  return table;
}

int list_flow_versions(Context& context, const Arguments& arguments) {
  const auto list =
      context.get(flow_route(arguments.text("NAME")) + "/versions?" + context.whose_flow())
          .as<VersionList>();
  context.print_list(list.versions, versions_table, "No versions.");
  return 0;
}

int delete_stored_flow(Context& context, const Arguments& arguments) {
  const std::string name = arguments.text("NAME");
  context.result(context.send("DELETE", flow_route(name) + '?' + context.whose_flow()),
                 "Deleted " + name + "; its runs stay");
  return 0;
}

}  // namespace

Command flows_command() {
  return {.name = "flows", .summary = "List the stored flows", .handler = list_flows};
}

Command versions_command() {
  return {.name = "versions",
          .summary = "List a flow's versions",
          .positionals = {flow_positional()},
          .handler = list_flow_versions};
}

Command delete_command() {
  return {.name = "delete",
          .summary = "Delete a stored flow and its triggers",
          .details =
              "Its runs stay in the history, and still count against its run limits if you store "
              "it again.",
          .positionals = {flow_positional()},
          .handler = delete_stored_flow};
}

}  // namespace flow
