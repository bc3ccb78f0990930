#include "shared/base/json.hpp"
#include "shared/flow/export.hpp"
#include "shared/flow/graph.hpp"
#include "shared/flow/loader.hpp"
#include "tests/fuzz/target.hpp"

void flow::fuzz_one(std::string_view bytes) {
  const auto loaded = unless_refused([&] { return load_flow(bytes, "f.yaml"); });
  if (!loaded) return;
  const Flow& flow = **loaded;
  expect(load_stored_flow(flow.canonical)->canonical == flow.canonical,
         "the stored form loads the same");
  const std::string exported = to_yaml(parse_json(flow.canonical, "the stored form"));
  expect(load_flow(exported, "g")->canonical == flow.canonical, "an export loads the same");
  expect(!graph_text(flow).empty() && !graph_mermaid(flow).empty(), "a flow has a graph");
}
