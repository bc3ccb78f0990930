#include "shared/base/json.hpp"
#include "shared/flow/export.hpp"
#include "shared/flow/graph.hpp"
#include "shared/flow/loader.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto file = unless_refused([&] { return load_flow_file(bytes, "f.yaml"); });
  if (!file) return;
  expect(!overview_text(file->flows).empty() && !overview_mermaid(file->flows).empty(),
         "a file has an overview");
  for (const FlowPtr& flow : file->flows) {
    expect(load_stored_flow(flow->canonical)->canonical == flow->canonical,
           "the stored form loads the same");
    const std::string exported = to_yaml(parse_json(flow->canonical, "the stored form"));
    // A listed flow may name others of its file, which its export lacks.
    expect(file->is_list || load_flow_file(exported, "g").get("")->canonical == flow->canonical,
           "an export loads the same");
    expect(!graph_text(*flow).empty() && !graph_mermaid(*flow).empty(), "a flow has a graph");
  }
}
