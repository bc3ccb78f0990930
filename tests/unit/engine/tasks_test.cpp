#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

using namespace std::chrono_literals;

struct TaskRig : EngineRig {
  RunId start_listed(const std::string& text, const std::string& name, RunOptions options = {}) {
    Catalog& catalog = engine().catalog();
    const auto file = catalog.parse_file("retry: {attempts: 1}\nflows:" + text, "/flows/flow.yaml");
    std::vector<ParsedFile> parsed;
    for (const ReachedFlow& reached : reach_flows(std::span(file.get(), 1), name)) {
      parsed.push_back(catalog.adopt(file, reached.flow, reached.address.text()));
    }
    return commit([&](Transaction& tx) {
      RunRequest request{.org = org, .target = store_files(tx, org, parsed, {}), .trigger = "cli"};
      request.options = options;
      return create_run(tx, request).id;
    });
  }

  /// Ends every command with success, and gives their steps in the order of their start.
  std::string run_all() {
    std::string names;
    for (; !running().empty(); end("", {.output = "k=1"}))
      names += variable(command(), "FLOW_STEP") + ' ';
    return names;
  }
};

constexpr const char* kDiamond = R"(
  build: x
  lint: {needs: build, run: x}
  test: {needs: build, run: x}
  ci: {needs: [lint, test], run: x}
  all: {needs: [lint, test, ci, docs], keep_going: true}
  docs: x
  calls: {parallel: [{name: one, flow: lint}, {name: two, flow: test}]}
  hasty: {parallel: [{flow: lint, timeout_seconds: 1, continue_on_error: true}, {flow: test}]}
  cells: {matrix: {os: [a, b]}, max_parallel: 2, env: {OS: '${{ item.os }}'}, flow: test})";

TEST_CASE_FIXTURE(TaskRig, "needs run first, side by side, and each once") {
  const RunId run = start_listed(kDiamond, "ci");
  CHECK(running() == "build");
  CHECK(command().alone);
  end();
  CHECK(running() == "lint test");
  restart();
  CHECK(run_all() == "lint test ci ");
  CHECK(status(run) == "SUCCEEDED");
}

TEST_CASE_FIXTURE(TaskRig, "flows that steps call share a need, unless their variables differ") {
  RunId run = start_listed(kDiamond, "calls");
  restart();
  CHECK(run_all() == "build lint test ");
  CHECK(status(run) == "SUCCEEDED");
  run = start_listed(kDiamond, "calls");
  end("build", {.code = 1});
  CHECK(status(run) == "FAILED");
  run = start_listed(kDiamond, "calls");
  cancel(run);
  CHECK(status(run) == "CANCELLED");
  run = start_listed(kDiamond, "hasty");
  advance(2s);
  CHECK(run_all() == "build test ");
  CHECK(status(run) == "SUCCEEDED");
  start_listed(kDiamond, "cells");
  CHECK(running() == "build build");
}

TEST_CASE_FIXTURE(TaskRig, "keep_going runs all but what needs a failed member, and then fails") {
  const RunId run = start_listed(kDiamond, "all");
  end("build");
  end("lint", {.code = 1});
  CHECK(run_all() == "docs test ");
  CHECK(step(run, "ci")["status"] == "SKIPPED");
  CHECK(show(run)["error"]["step"] == "lint");

  const RunId cells = start(R"({retry: {attempts: 1},
      steps: [{name: t, matrix: {a: [1, 2, 3]}, max_parallel: 1, run: x}]})");
  end("t", {.code = 1});
  CHECK(run_all() == "t t ");
  CHECK(status(cells) == "FAILED");
}

constexpr const char* kGated = R"(
  plain: x
  gate: {approval: {}}
  gated: {needs: [plain, gate], run: x}
  long:
    steps:
      - {name: a, run: x}
      - {name: g, parallel: [{name: b, run: x}, {name: c, needs: b, run: x}, {name: d, run: x}]}
      - {name: e, run: [x, '${{ steps.a.output.k }}']}
      - {name: ask, approval: {}}
      - {name: f, run: x}
    finally: [{name: z, run: x}]
  looped:
    steps:
      - {name: a, run: x, next: ask}
      - {name: ship, run: x}
      - {name: ask, approval: {}}
      - {run: x, next: ship})";

TEST_CASE_FIXTURE(TaskRig, "part of a flow runs, but never past an approval or without an output") {
  start_listed(kGated, "long", {.only = {"c", "d"}});
  CHECK(run_all() == "c d z ");
  RunId run = start_listed(kGated, "long", {.only = {"a"}, .from = "b"});
  CHECK(run_all() == "a b c e ");
  decide(run, true);
  CHECK(run_all() == "f z ");
  for (const auto& [flow, chosen] : {std::pair("long", "f"), std::pair("gated", "gated")}) {
    run = start_listed(kGated, flow, {.only = {chosen}});
    CHECK(running() == "");
    CHECK(status(run) == "WAITING_APPROVAL");
  }
  CHECK_THROWS_WITH(start_listed(kGated, "long", {.from = "g"}),
                    doctest::Contains("'e' reads the output of 'a'"));
  CHECK_THROWS_WITH(start_listed(kGated, "looped", {.from = "ship"}),
                    doctest::Contains("may lead to the approval 'ask'"));
}

TEST_CASE_FIXTURE(TaskRig, "a server takes no worker, has no deadline and ends with its sandbox") {
  workers = 1;
  restart();
  const RunId run = start(R"({steps: [{name: db, service: {run: x, ready: y}},
      {name: use, run: x, timeout_seconds: 0}, {approval: {}}]})");
  REQUIRE(running() == "db db");
  executor.end(executor.started.back().id, {});
  restart();
  advance(1h);
  CHECK(running() == "db use");
  end("use");
  CHECK(running() == "");
  CHECK(status(run) == "WAITING_APPROVAL");
  CHECK(step(run, "db:server")["status"] == "SUCCEEDED");

  const RunId never = start("{steps: [{name: db, service: {run: x, ready: y}}]}");
  advance(61s);
  CHECK(show(never)["error"]["type"] == "StepTimeoutError");
  const RunId dies = start("{steps: [{name: db, service: {run: x, ready: y}}]}");
  end("db");
  CHECK(show(dies)["error"]["type"] == "ServiceDiedError");
}

}  // namespace
}  // namespace flow::test
