#include "shared/flow/export.hpp"

#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

int export_flow(Context& context, const Arguments& arguments) {
  const FlowVersion wanted = flow_version_argument(arguments.text("NAME[@VERSION]"));
  const std::string version = wanted.version ? "&version=" + std::to_string(*wanted.version) : "";
  const auto flow =
      context.get(flow_route(wanted.name) + '?' + context.whose_flow() + version).as<FlowView>();
  const std::string pins = describe_pins(flow.pinned, wanted.name, context.invocation());
  if (!pins.empty()) context.note("flowctl: " + pins);
  if (context.json()) {
    context.print_reply(flow.definition);
  } else {
    context.out().write(to_yaml(flow.definition.parse()));
  }
  return 0;
}

}  // namespace

Command export_command() {
  return {.name = "export",
          .summary = "Print a stored flow's definition",
          .details =
              "Writes YAML, or the canonical JSON with --json. Applying either gives the "
              "same version. Comments and anchors are not stored.",
          .positionals = {{.name = "NAME[@VERSION]",
                           .help = "A stored flow; its current version by default",
                           .complete = Complete::kFlow}},
          .examples = {{"diff <(flowctl export release@1) <(flowctl export release@2)",
                        "What changed between two versions"}},
          .handler = export_flow};
}

}  // namespace flow
