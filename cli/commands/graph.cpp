#include "shared/flow/graph.hpp"

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

int draw_flow_graph(Context& context, const Arguments& arguments) {
  const FlowPtr flow = load_flow_files(arguments.text("FILE")).front().flow;
  const bool mermaid = arguments.has("--mermaid");
  const std::string graph = mermaid ? graph_mermaid(*flow) : graph_text(*flow);
  context.result({{"name", flow->name}, {"format", mermaid ? "mermaid" : "text"}, {"graph", graph}},
                 printable_lines(graph.substr(0, graph.size() - 1)));
  return 0;
}

}  // namespace

Command graph_command() {
  return {
      .name = "graph",
      .summary = "Draw a flow's steps and their order",
      .details = "It needs no daemon.",
      .positionals = {{.name = "FILE",
                       .help = "A flow in YAML or JSON",
                       .complete = Complete::kFile}},
      .options = {{"--mermaid", "", "Write a Mermaid flowchart, which GitHub and GitLab draw"}},
      .examples = {{"flowctl graph release.yaml --mermaid > release.mmd", "A chart for a README"}},
      .handler = draw_flow_graph,
      .offline = true};
}

}  // namespace flow
