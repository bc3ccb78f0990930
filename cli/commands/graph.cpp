#include "shared/flow/graph.hpp"

#include "cli/commands/flow_files.hpp"
#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/loader.hpp"

namespace flow {
namespace {

int draw_flow_graph(Context& context, const Arguments& arguments) {
  const FlowAddress address = file_argument(arguments.find("FILE"));
  const std::vector<FlowPtr> flows = flows_at(address, load_flow_files(address.path).front());
  const bool mermaid = arguments.has("--mermaid");
  const bool one = flows.size() == 1;
  const std::string graph = one ? (mermaid ? graph_mermaid : graph_text)(*flows.front())
                                : (mermaid ? overview_mermaid : overview_text)(flows);
  context.result({{"name", one ? Json(flows.front()->name) : Json()},
                  {"format", mermaid ? "mermaid" : "text"},
                  {"graph", graph}},
                 printable_lines(graph.substr(0, graph.size() - 1)));
  return 0;
}

}  // namespace

Command graph_command() {
  return {
      .name = "graph",
      .summary = "Draw a flow's steps and their order",
      .details =
          "For a file with several flows, it draws how they depend on each other. It needs no "
          "daemon.",
      .positionals = {{.name = "FILE",
                       .help =
                           "A flow's file, FILE#NAME, or a NAME in flow.yaml (default: that file)",
                       .count = Count::kOptional,
                       .complete = Complete::kFile}},
      .options = {{"--mermaid", "", "Write a Mermaid flowchart, which GitHub and GitLab draw"}},
      .examples = {{"flowctl graph release.yaml --mermaid > release.mmd", "A chart for a README"}},
      .handler = draw_flow_graph,
      .offline = true};
}

}  // namespace flow
