#include "tests/unit/flow/loading.hpp"

namespace flow {
namespace {

Json listed_flow(std::string_view text, std::string_view name) {
  const FlowPtr flow = load_flow_file(text, "f.yaml").get(name);
  CHECK(load_stored_flow(flow->canonical)->canonical == flow->canonical);
  return Json::parse(flow->canonical);
}

TEST_CASE("an entry is a command, a step or a flow, over the file's defaults") {
  constexpr std::string_view kFile = R"(
env: {A: top, B: top}
retry: {attempts: 1}
secrets: [S]
flows:
  command: make
  step: {description: Mine, env: {A: own}, if: x, run: make}
  whole: {env: {A: own}, retry: {backoff_seconds: 1}, secrets: [T], steps: [{flow: command}]}
)";
  CHECK(listed_flow(kFile, "command")["steps"] == R"([{"name": "command", "run": "make"}])"_json);
  const Json step = listed_flow(kFile, "step");
  CHECK(step["description"] == "Mine");
  CHECK(step["env"]["A"] == "top");
  CHECK(step["steps"][0]["env"] == R"({"A": "own"})"_json);
  const Json whole = listed_flow(kFile, "whole");
  CHECK(whole["env"] == R"({"A": "own", "B": "top"})"_json);
  CHECK(whole["retry"] == R"({"attempts": 1, "backoff_seconds": [1]})"_json);
  CHECK(whole["secrets"] == R"(["S", "T"])"_json);
  CHECK(whole["steps"][0]["flow"] == "#command");
}

TEST_CASE("needs become one group, with each needed flow once") {
  const Json top = listed_flow(R"(flows:
  a: {inputs: {v: {}, w: {}}, run: x}
  b: {needs: a, run: x}
  top: {inputs: {v: {}}, needs: [b, a], keep_going: true, steps: [{run: x}, {name: b, run: x}]})",
                               "top");
  CHECK(top["steps"][0] == R"({"name": "needs", "keep_going": true, "parallel": [
    {"name": "a", "flow": "#a", "input": {"v": "${{ input['v'] }}"}},
    {"name": "needs:b", "flow": "#b", "needs": ["a"]}]})"_json);
  CHECK(top["steps"][1]["name"] == "step1");
}

TEST_CASE("a list of flows is checked") {
  check_refusals({
      {"flows: {a: {needs: [b]}, b: {needs: [a]}}", "1:21", "cycle: a -> b -> a; remove one link"},
      {"flows: {a: {needs: [a], run: x}}", "1:21", "cycle: a -> a;"},
      {"flows: {a: {needs: [b]}, b: {flow: a}}", "1:21", "cycle: a -> b -> a;"},
      {"flows: {a: {needs: [biuld]}, build: x}", "1:21", "did you mean 'build'?"},
      {"flows: {a: {flow: '#c'}, b: x}", "1:19", "has no flow 'c'"},
      {"flows: {a: {needs: b}, b: {run: x, run_limits: {cooldown_seconds: 1}}}", "1:20",
       "'b' has run limits"},
      {"flows: {a: {needs: b}, b: {service: {run: x, ready: y}}}", "1:20", "the service of 'b'"},
      {"flows: {a: {needs: b}, b: {run: x, inputs: {v: {required: true}}}}", "1:20",
       "declare it in each flow"},
      {"flows: {a: {description: x}}", "1:9", "does nothing"},
      {"flows: {a: [make clean, make]}", "1:12", "for several commands"},
      {"flows: {a: {sources: x, steps: [{run: x}]}}", "1:13", "belongs on a step"},
      {"flows: {a: x}\nsteps: []", "2:1", "belongs to one flow"},
      {"flows: [a]", "1:8", "maps names to flows"},
      {"flows: {a: {cmds: [x]}}", "1:13", "did you mean 'steps'?"},
      {"flows: {a: {deps: [b], run: x}, b: x}", "1:13", "did you mean 'needs'?"},
      {"jobs: {a: x}", "1:1", "did you mean 'flows'?"},
  });
}

TEST_CASE("a matrix is the list of its cells") {
  const Json step = definition_of(R"(steps:
  - run: x
    matrix:
      py: [3.10, 3.11]
      db: [pg, my]
      exclude: [{py: "3.11", db: pg}]
      include: [{db: my, slow: true}, {py: 4, db: pg}])")["steps"][0];
  CHECK(step["keep_going"] == true);
  CHECK(step["for_each"] ==
        R"([{"py": "3.10", "db": "pg"}, {"py": "3.10", "db": "my", "slow": true},
    {"py": 3.11, "db": "my", "slow": true}, {"py": 4, "db": "pg"}])"_json);
  check_refusals({
      {"steps: [{run: x, matrix: {a: [1]}, exclude: [{a: 2}]}]", "1:50", "none of the values"},
      {"steps: [{run: x, matrix: {a: [1], exclude: [{a: 1}]}}]", "1:26", "has no combinations"},
      {"steps: [{run: x, matrix: {a: 1}}]", "1:30", "must be a list"},
      {"steps: [{run: ['${{ item.pyy }}'], matrix: {py: [1]}}]", "1:17", "did you mean 'py'?"},
      {"steps: [{run: x, keep_going: true}]", "1:18", "goes with 'parallel'"},
      {"steps: [{run: x, sources: ['a[']}]", "1:28", "never closed"},
      {"steps: [{run: x, generates: a}]", "1:18", "goes with 'sources'"},
      {"steps: [{service: {run: x}}]", "1:19", "needs a command and a test"},
  });
}

}  // namespace
}  // namespace flow
