#include "shared/flow/graph.hpp"
#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

constexpr std::string_view kShapedFlow = R"(
steps:
  - {run: "make\nmake test", next: [step1]}
  - name: group
    max_parallel: 2
    parallel:
      - {name: b, needs: [a, a], flow: shared/other@3}
      - {name: a, sleep_seconds: 90, if: test -f "<x>"}
finally:
  - {pause: {signal: done}, for_each: [1, 2]}
)";

TEST_CASE("Steps know their place in the flow") {
  const FlowPtr flow = load_flow(kShapedFlow, "f.yaml");
  std::vector<std::string> names;
  for (const Step* step : flow->all_steps) {
    CHECK(step->index == names.size());
    CHECK(flow->steps_by_name.at(step->name) == step);
    names.push_back(step->name);
  }
  REQUIRE(names == std::vector<std::string>{"step1", "group", "b", "a", "step5"});
  const Step& first = *flow->all_steps[2];
  CHECK(first.group == &flow->steps[1]);
  CHECK(first.needs == std::vector<std::size_t>{1});
  CHECK(flow->all_steps[3]->needed_by == std::vector<std::size_t>{0});
  CHECK(std::get<ChildAction>(first.action).name == "shared/other");
  CHECK(std::get<ChildAction>(first.action).version == 3);
  CHECK_FALSE(first.in_finally);
  CHECK(flow->finally[0].in_finally);
}

TEST_CASE("A default name gives way to a written one") {
  CHECK(load_flow("steps: [{run: a}, {name: step1, run: b}]", "f")->steps[0].name == "step1_2");
}

TEST_CASE("Any file's name makes a flow's name") {
  const auto name_from = [](const std::string& path) {
    return load_flow(canonical_of("steps: [{run: x}]", path), "stored")->name;
  };
  CHECK(name_from("/a.b/my flow.v2.yaml") == "my flow.v2");
  CHECK(name_from("/dev/stdin") == "stdin");
  CHECK(name_from(".hidden") == ".hidden");
  CHECK(name_from("a@b\n\xFF.yml") == "a_b__");
  CHECK(name_from("..yaml") == "flow");
  CHECK(load_flow("name: exec:nightly\nsteps: [{run: x}]", "f")->name == "exec:nightly");
}

TEST_CASE("A child is a file only where it looks like one") {
  const auto file_of = [](const std::string& target) {
    return std::get<ChildAction>(load_flow("steps: [{flow: " + target + "}]", "f")->steps[0].action)
        .file;
  };
  for (const char* file : {"./a", "a.yml", "sub/a", "shared/a.yaml", "a@2.json"})
    CHECK(file_of(file) == file);
  for (const char* name : {"a", "a.b@2", "shared/a"}) CHECK(file_of(name).empty());
  CHECK(FlowAddress::of_child("/x/y/parent.yaml", "../z/./child.yaml").path == "/x/z/child.yaml");
}

TEST_CASE("Stating a default does not change the definition") {
  CHECK(canonical_of("name: f\nrun_limits: {window_seconds: 1h, max_concurrent_runs: 0}\nenv:\n"
                     "finally: []\nsandbox_lifetime_seconds: 4h\n"
                     "steps: [{name: step1, run: x, continue_on_error: false, env: {}}]") ==
        canonical_of("steps: [{run: x}]"));
}

TEST_CASE("Triggers are named by kind, and their input takes the declared types") {
  CHECK(definition_of(
            "inputs: {v: {}}\nsteps: [{run: x}]\n"
            "triggers: [{event: 1.0, input: {v: 2}}, {webhook: github}, {event: b}]")["triggers"] ==
        Json::parse(R"([{"name": "event1", "event": "1.0", "input": {"v": "2"}},
                        {"name": "webhook1", "webhook": "github"},
                        {"name": "event2", "event": "b"}])"));
}

TEST_CASE("The graph as text") {
  CHECK(graph_text(*load_flow(kShapedFlow, "f.yaml")) ==
        "f\n"
        "├─ step1  (run: make ...; next: step1)\n"
        "└─ group  (parallel, 2 at a time)\n"
        "   ├─ b  (flow: shared/other@3; needs: a)\n"
        "   └─ a  (sleep: 1m30s; if: test -f \"<x>\")\n"
        "finally\n"
        "└─ step5  (pause: done; for each: [1,2])\n");
}

TEST_CASE("The graph in Mermaid, where a flow's text stays text") {
  CHECK(graph_mermaid(*load_flow(kShapedFlow, "f.yaml")) == R"(flowchart TD
  s0["step1<br>run: make ..."]
  subgraph s1 ["group, parallel, 2 at a time"]
    s2["b<br>flow: shared/other@3"]
    s3["a<br>sleep: 1m30s<br>if: test -f #34;#60;x#62;#34;"]
    s3 --> s2
  end
  s0 --> s1
  s0 -. goto .-> s0
  subgraph cleanup ["finally"]
    s4["step5<br>pause: done<br>for each: #91;1,2#93;"]
  end
  s1 -.-> cleanup
)");
}

}  // namespace
}  // namespace flow
