#include "shared/testing/test_file.hpp"

#include "shared/flow/loader.hpp"
#include "tests/fuzz/target.hpp"

namespace {

constexpr std::string_view kTestedText = R"(
flows:
  child: {inputs: {region: {}}, steps: [{name: push, run: [push]}, {name: again, flow: "#child"}]}
  default:
    inputs: {version: {}, count: {type: integer}}
    steps:
      - {name: build, run: make, next: [build]}
      - {name: checks, parallel: [{name: lint, run: lint}]}
      - {name: sign_off, if: "true", approval: {}}
      - {name: deploy, for_each: [eu, us], flow: "#child"}
      - {name: canary, pause: {signal: done}}
    finally: [{name: notify, sleep_seconds: 1}]
)";

}  // namespace

void flow::fuzz_one(std::string_view bytes) {
  static const auto flows =
      std::make_shared<const TestedFlows>(std::vector{load_flow_file(kTestedText, "/f.yaml")});
  const auto file = unless_refused([&] { return read_test_file(bytes, "f.test.yaml", flows); });
  if (!file) return;
  expect(!file->cases.empty(), "a file has a case");
  for (const TestCase& test : file->cases) {
    expect(!test.starts.empty(), "a case starts a run");
    for (const auto& [path, turns] : test.mocks) {
      expect(!turns.empty(), "a mock has a turn");
      expect(flows->find_step(test.tested, without_item_numbers(path)).has_value(),
             "a mock names a step");
      expect(path_matches(without_item_numbers(path), path), "a name stands for each of its items");
    }
  }
}
