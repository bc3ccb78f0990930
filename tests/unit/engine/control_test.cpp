#include "daemon/store/runs.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(EngineRig, "parallel keeps to needs and max_parallel") {
  const RunId run = start(R"({steps: [{name: all, max_parallel: 2, parallel: [
      {name: c, needs: [a, b], run: x}, {name: a, run: x}, {name: b, run: x}, {name: d, run: x}]}]})");
  CHECK(running() == "a b");
  end("a", {.output = "k=1"});
  CHECK(running() == "b d");
  end("b");
  CHECK(running() == "d c");
  end("c");
  end("d");
  CHECK(step(run, "all")["output"]["a"] == Json{{"k", "1"}});
}

TEST_CASE_FIXTURE(EngineRig, "after a failure nothing new starts, and the rest finish") {
  const RunId run = start(R"({retry: {attempts: 1}, steps: [{max_parallel: 2, parallel: [
      {name: a, run: x}, {name: b, run: x}, {name: c, run: x}]}, {name: later, run: x}]})");
  end("a", {.code = 3});
  CHECK(running() == "b");
  end("b");
  CHECK(show(run)["error"]["step"] == "a");
  CHECK(step(run, "b")["status"] == "SUCCEEDED");
  CHECK(step(run, "c")["status"] == "SKIPPED");
  CHECK(step(run, "later")["status"] == "SKIPPED");
}

TEST_CASE_FIXTURE(EngineRig, "fail_fast cancels the rest") {
  const RunId run = start(R"({retry: {attempts: 1}, steps: [{fail_fast: true, parallel: [
      {name: a, run: x}, {name: b, run: x}, {name: c, pause: {signal: go}}]}]})");
  end("a", {.code = 3});
  CHECK(status(run) == "FAILED");
  CHECK(step(run, "b")["status"] == "CANCELLED");
  CHECK(step(run, "c")["status"] == "CANCELLED");
}

TEST_CASE_FIXTURE(EngineRig, "for_each gives the outputs in the order of the items") {
  const RunId run = start(R"({output: {all: '${{ steps.e.output }}'}, steps: [
      {name: e, for_each: '${{ input.list }}', max_parallel: 2, run: [echo, '${{ item.n }}']}]})",
                          with_input(Json::parse(R"({"list": [{"n": 1}, {"n": "two"}]})")));
  CHECK(executor.started.at(1).arguments == std::vector<std::string>{"echo", "two"});
  CHECK(variable(command(), "FLOW_ITEM") == R"({"n":1})");
  executor.end(executor.started.at(1).id, {.output = "i=1"});
  end("e", {.output = "i=0"});
  CHECK(show(run)["output"] == Json::parse(R"({"all": [{"i": "0"}, {"i": "1"}]})"));
}

TEST_CASE_FIXTURE(EngineRig, "in a group with for_each, a step reads its own item's siblings") {
  start(R"({steps: [{for_each: [x, y], max_parallel: 2, parallel: [{name: a, run: x},
      {name: b, needs: [a], run: [echo, '${{ item }}', '${{ steps.a.output.v }}']}]}]})");
  executor.end(executor.started.at(0).id, {.output = "v=of x"});
  executor.end(executor.started.at(1).id, {.output = "v=of y"});
  settle();
  CHECK(executor.started.at(2).arguments == std::vector<std::string>{"echo", "x", "of x"});
  CHECK(executor.started.at(3).arguments == std::vector<std::string>{"echo", "y", "of y"});
}

TEST_CASE_FIXTURE(EngineRig, "`if` runs, skips or fails its step") {
  const RunId run = start("{steps: [{name: a, if: test, run: x}]}");
  CHECK(command().script == "test");
  std::string expected = "FAILED";
  SUBCASE("0") {
    end();
    CHECK(command().script == "x");
    CHECK(variable(command(), "FLOW_ATTEMPT") == "1");
    end();
    expected = "SUCCEEDED";
  }
  SUBCASE("a silent 1") {
    end("", {.code = 1});
    expected = "SKIPPED";
  }
  SUBCASE("1 with text") { end("", {.code = 1, .wrote_stderr = true}); }
  SUBCASE("2") { end("", {.code = 2}); }
  CHECK(step(run, "a")["status"] == expected);
}

TEST_CASE_FIXTURE(EngineRig, "a step with no success reads as null, and a missing path fails") {
  const RunId run = start(R"({retry: {attempts: 1}, steps: [
      {name: a, run: x, continue_on_error: true},
      {name: b, run: x, env: {V: '<${{ steps.a.output.k }}>'}},
      {name: c, run: x, retry: {attempts: 3}, env: {V: '${{ steps.b.output.nope }}'}}]})");
  end("a", {.code = 1});
  CHECK(variable(command("b"), "V") == "<>");
  end("b");
  const Json error = show(run)["error"];
  CHECK(error["step"] == "c");
  CHECK(error["message"].get<std::string>().contains("steps.b.output.nope"));
}

TEST_CASE_FIXTURE(EngineRig, "goto loops, and a reference reads the latest success") {
  const RunId run = start(R"({steps: [{name: a, run: x},
      {name: b, run: x, next: [a], env: {V: '${{ steps.a.output.v }}'}}, {name: c, run: x}]})");
  end("a", {.output = "v=1"});
  direct("b", {Directive::Kind::kGoto, "a"});
  end("a", {.output = "v=2"});
  CHECK(variable(command("b"), "V") == "2");
  CHECK(variable(command("b"), "FLOW_VISIT") == "2");
  SUBCASE("finish") {
    direct("b", {Directive::Kind::kFinish});
    CHECK(status(run) == "SUCCEEDED");
  }
  SUBCASE("a step that `next` does not name") {
    direct("b", {Directive::Kind::kGoto, "c"});
    CHECK(status(run) == "FAILED");
  }
  CHECK(running().empty());
}

TEST_CASE_FIXTURE(EngineRig, "finally steps all run, and are told the outcome") {
  const RunId run = start(
      "{retry: {attempts: 1}, steps: [{name: a, run: x}], "
      "finally: [{name: f, run: x}, {name: g, run: x}]}");
  std::string outcome;
  SUBCASE("failure") {
    end("a", {.code = 1});
    outcome = "FAILED";
  }
  SUBCASE("cancellation") {
    cancel(run);
    outcome = "CANCELLED";
  }
  CHECK(variable(command("f"), "FLOW_STATUS") == outcome);
  end("f", {.code = 1});
  end("g");
  CHECK(status(run) == outcome);
  CHECK(show(run)["error"]["step"] != "f");
}

TEST_CASE_FIXTURE(EngineRig, "only a second cancel stops finally steps") {
  const RunId run = start("{steps: [{run: x}], finally: [{name: f, run: x}, {name: g, run: x}]}");
  end();
  cancel(run);
  CHECK(running() == "f");
  cancel(run);
  CHECK(running().empty());
  CHECK(status(run) == "CANCELLED");
}

TEST_CASE_FIXTURE(EngineRig, "children skip the limits, and are cancelled with their parent") {
  apply(R"({run_limits: {max_concurrent_runs: 1, max_runs_per_window: 2}, steps: [
      {name: kids, for_each: '${{ input.kids }}', max_parallel: 9, flow: flow, input: {kids: []}},
      {name: work, run: x}]})");
  const RunId run = start("flow", with_input({{"kids", {1, 2, 3}}}));
  CHECK(running() == "work work work");
  const RunId child{step(run, "kids[0]")["child_run_id"]};
  CHECK(show(child)["parent_id"] == run.text);
  CHECK(show(run)["notices"].size() == 1);
  cancel(run);
  CHECK(status(child) == "CANCELLED");
  CHECK(refusal("flow", with_input({{"kids", Json::array()}})).is_null());
}

TEST_CASE_FIXTURE(EngineRig, "a child gets one attempt, unless its step asks for more") {
  apply(
      "{name: kid, retry: {attempts: 1}, output: {v: '${{ steps.w.output.v }}'}, "
      "steps: [{name: w, run: x}]}");
  const RunId run = start(R"({retry: {attempts: 5, backoff_seconds: [0]}, steps: [
      {name: a, flow: kid, retry: {attempts: 2}}, {name: b, flow: kid}]})");
  end("w", {.code = 1});
  end("w", {.output = "v=1"});
  CHECK(step(run, "a")["output"] == Json{{"v", "1"}});
  end("w", {.code = 1});
  CHECK(show(run)["error"]["type"] == "ChildRunFailedError");
}

TEST_CASE_FIXTURE(EngineRig, "a child that overruns its step's timeout is cancelled") {
  apply("{name: kid, steps: [{pause: {signal: go}}]}");
  const RunId run = start("{steps: [{flow: kid, timeout_seconds: 60}]}");
  advance(60s);
  CHECK(show(run)["error"]["type"] == "StepTimeoutError");
}

TEST_CASE_FIXTURE(EngineRig, "children nest 16 deep and no further") {
  apply("{steps: [{flow: flow, input: {parent: '${{ run.id }}'}}]}");
  const RunId run = start("flow");
  CHECK(status(run) == "FAILED");
  CHECK(commit([](Transaction& tx) { return number_of(store::newest_run(tx.db)); }) == 17);
}

TEST_CASE_FIXTURE(EngineRig, "a secret is masked where shown, and real for later steps") {
  const std::string flow = R"({secrets: [TOKEN], output: {o: '${{ steps.a.output.t }}'}, steps: [
      {name: a, run: x}, {name: b, run: x, env: {V: '${{ steps.a.output.t }}'}}]})";
  CHECK(refusal(flow)["code"] == "missing_secret");
  const RunId run = start(flow, {.caller = Caller{.environment = {"TOKEN=hun\"ter2"}}});
  end("a", {.output = "t=<hun\"ter2>"});
  CHECK(variable(command("b"), "V") == "<hun\"ter2>");
  end("b");
  CHECK(show(run)["output"]["o"] == "<***>");
  CHECK(!show(run).dump().contains("ter2"));
}

TEST_CASE_FIXTURE(EngineRig, "a secret in a child's output stays masked in its parent") {
  apply(
      "{name: kid, secrets: [TOKEN], output: '${{ steps.w.output }}', steps: [{name: w, run: x}]}");
  const RunId run = start("{steps: [{name: all, for_each: [1], flow: kid}, {name: b, run: x}]}",
                          {.caller = Caller{.environment = {"TOKEN=hunter2"}}});
  end("w", {.output = "t=hunter2"});
  CHECK(step(run, "all")["output"][0]["t"] == "***");
  executor.running.clear();
  restart();
  CHECK(command("b").secrets == std::vector<std::string>{"hunter2"});
}

}  // namespace flow::test
