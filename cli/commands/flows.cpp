#include "cli/framework/context.hpp"
#include "shared/json.hpp"

namespace flow {
namespace {

int list_flows(Context& context, const Arguments& /*arguments*/) {
  const Json flows = context.get("/v1/flows").at("flows");
  if (context.json()) {
    context.print_json(flows);
    return 0;
  }
  Table table({"NAME", "VERSION", "IN FLIGHT", "DESCRIPTION"});
  for (const Json& flow : flows) {
    table.add({member_text(flow, "name"), member_text(flow, "version"),
               member_text(flow, "in_flight"), member_text(flow, "description")});
  }
  context.print_table(table, "No flows yet. 'flowctl init' writes one.");
  return 0;
}

}  // namespace

Command flows_command() {
  return {.name = "flows", .summary = "List the stored flows", .handler = list_flows};
}

}  // namespace flow
