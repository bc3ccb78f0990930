#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/exec_prefix.hpp"

namespace flow {
namespace {

Cell last_run_cell(const Json& run) {
  if (run.is_null()) return "-";
  const std::string status = member_text(run, "status");
  return {status + ' ' + relative_time(member(run, "created_at")), status_colour(status)};
}

std::string project_of(const Json& flow) {
  if (!member(flow, "project").is_null()) return member_text(flow, "project");
  if (member_text(flow, "name").starts_with(kExecPrefix)) return "-";
  const std::string path = member_text(flow, "path");
  return path.substr(0, path.rfind('/'));
}

Table flows_table(const Json& flows) {
  Table table({"NAME", "VERSION", "IN FLIGHT", "LAST RUN", "LIMITS", "PROJECT", "DESCRIPTION"});
  for (const Json& flow : flows) {
    table.add({member_text(flow, "name"), member_text(flow, "version"),
               member_text(flow, "in_flight"), last_run_cell(member(flow, "last_run")),
               describe_limits(member(flow, "run_limits")) +
                   (member(flow, "pinned").empty() ? "" : " (pinned)"),
               project_of(flow), member_text(flow, "description")});
  }
  return table;
}

int list_flows(Context& context, const Arguments& /*arguments*/) {
  const Json flows = context.get("/v1/flows").at("flows");
  context.print_list(flows, flows_table, "No flows yet. 'flowctl init' writes one.");
  return 0;
}

Table versions_table(const Json& versions) {
  Table table({"VERSION", "STORED", "LIMITS", "FILE"});
  for (const Json& version : versions) {
    table.add(
        {member_text(version, "version") + (version.at("current") == true ? " (current)" : ""),
         relative_time(member(version, "created_at")),
         describe_limits(member(version, "run_limits")), member_text(version, "path")});
  }
  return table;
}

int list_flow_versions(Context& context, const Arguments& arguments) {
  const Json versions =
      context.get(flow_route(arguments.text("NAME")) + "/versions?" + context.whose_flow())
          .at("versions");
  context.print_list(versions, versions_table, "No versions.");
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
          .details = "Its runs stay, and so does what they have used of its run limits.",
          .positionals = {flow_positional()},
          .handler = delete_stored_flow};
}

}  // namespace flow
