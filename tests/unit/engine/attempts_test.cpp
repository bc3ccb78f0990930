#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(EngineRig,
                  "by default: 15 minutes an attempt, then waits of 30 s and 5 minutes") {
  const RunId run = start("{steps: [{name: a, run: x}]}");
  advance(15min - 1ms);
  CHECK(running() == "a");
  advance(1ms);
  CHECK(step(run, "a")["status"] == "RETRYING");
  CHECK(step(run, "a")["next_attempt_at"] == "2030-01-01T00:15:30.000Z");
  advance(30s);
  CHECK(variable(command(), "FLOW_ATTEMPT") == "2");
  end("a", {.code = 1});
  advance(5min - 1ms);
  CHECK(running().empty());
  advance(1ms + 15min);
  const Json shown = show(run);
  CHECK(shown["status"] == "FAILED");
  CHECK(shown["error"]["type"] == "StepTimeoutError");
  CHECK(shown["error"]["step"] == "a");
  CHECK(shown["steps"][0]["attempts"].size() == 3);
  CHECK(shown["steps"][0]["attempts"][1]["exit_code"] == 1);
}

TEST_CASE_FIXTURE(EngineRig, "a step's deadline overrides its group's and the flow's") {
  start(R"({step_timeout_seconds: 60, steps: [{parallel: [
      {name: a, run: x}, {name: b, run: x, timeout_seconds: 0},
      {timeout_seconds: 5, parallel: [{name: c, run: x}]}]}]})");
  CHECK(command("a").timeout == 60s);
  CHECK(command("b").timeout == 0s);
  CHECK(command("c").timeout == 5s);
}

TEST_CASE_FIXTURE(EngineRig, "no delay is longer than ten minutes") {
  start("{retry: {attempts: 9, backoff_seconds: [1h]}, steps: [{name: a, run: x}]}");
  SUBCASE("from the policy") { end("a", {.code = 1}); }
  SUBCASE("from a directive") { direct("a", {.kind = Directive::Kind::kRetry, .duration = 2h}); }
  advance(10min - 1ms);
  CHECK(running().empty());
  advance(1ms);
  CHECK(running() == "a");
}

TEST_CASE_FIXTURE(EngineRig, "the last delay repeats, even a zero one 2,000 times" *
                                 doctest::test_suite("large")) {
  const RunId run = start("{retry: {attempts: 2000, backoff_seconds: [0]}, steps: [{run: x}]}");
  while (!executor.running.empty()) {
    executor.end(executor.started.back().id, {.code = 1});
    settle();
  }
  CHECK(executor.started.size() == 2000);
  CHECK(status(run) == "FAILED");
}

TEST_CASE_FIXTURE(EngineRig, "some failures are not tried again") {
  RunRequest request;
  AttemptResult result{.code = 1};
  SUBCASE("--no-retry") { request.no_retry = true; }
  SUBCASE("a missing directory") { result = {.ending = Ending::kUnrunnable}; }
  SUBCASE("step fail") { result = {.directive = Directive{Directive::Kind::kFail, "no"}.encode()}; }
  SUBCASE("too much output") { result = {.output = std::string(kMaxOutputBytes + 1, 'x')}; }
  const RunId run = start("{steps: [{run: x}]}", request);
  end("", result);
  CHECK(status(run) == "FAILED");
}

TEST_CASE_FIXTURE(EngineRig, "organizations take the workers in turn") {
  workers = 1;
  restart();
  RunId waiting;
  for (const char* caller : {"a", "a", "a", "b", "b", "c"}) {
    org = caller;
    waiting = start("{steps: [{run: x}]}");
  }
  CHECK(status(waiting) == "PENDING");
  std::string order;
  while (!executor.running.empty()) {
    CHECK(executor.running.size() == 1);
    order += variable(command(), "FLOW_ORG");
    end();
  }
  CHECK(order == "abcaba");
}

TEST_CASE_FIXTURE(EngineRig, "a restart adopts, restarts or collects each attempt exactly once") {
  const RunId run = start(
      "{steps: [{parallel: [{name: a, run: x}, {name: b, run: x}, "
      "{name: c, run: x}]}]}");
  const AttemptId unstarted = command("b").id;
  executor.running.erase(unstarted);
  executor.end(command("c").id, {.output = "k=v"});
  restart();
  CHECK(executor.started.size() == 4);
  CHECK(executor.started.back().id == unstarted);
  CHECK(step(run, "c")["output"] == Json{{"k", "v"}});
  end("a");
  end("b");
  CHECK(status(run) == "SUCCEEDED");
  CHECK(executor.results.empty());
}

TEST_CASE_FIXTURE(EngineRig, "an attempt lost with the machine follows the retry policy") {
  const RunId run = start("{steps: [{name: a, run: x}]}");
  reboot(1min);
  CHECK(step(run, "a")["attempts"][0]["error"]["type"] == "AttemptLostError");
  advance(20s);
  restart();
  advance(10s - 1ms);
  CHECK(running().empty());
  advance(1ms);
  CHECK(running() == "a");
}

TEST_CASE_FIXTURE(EngineRig, "a cancel that a crash cut off is carried out") {
  const RunId run = start("{steps: [{run: x}]}");
  executor.cancels_at_once = false;
  cancel(run);
  CHECK(status(run) == "RUNNING");
  executor.cancels_at_once = true;
  restart();
  CHECK(status(run) == "CANCELLED");
}

TEST_CASE_FIXTURE(EngineRig, "a sandbox lasts four hours, and the next attempt gets a fresh one") {
  const RunId run = start(
      "{step_timeout_seconds: 0, steps: [{sleep_seconds: 1}, {run: x}, "
      "{sleep_seconds: 3h}, {name: a, run: x}]}");
  advance(1s);
  end();
  advance(3h);
  const AttemptSpec first = command("a");
  CHECK(first.sandbox_remaining == 1h);
  advance(1h + 30s);
  CHECK(step(run, "a")["attempts"][0]["error"]["type"] == "SandboxExpiredError");
  CHECK(executor.closed == std::vector{first.sandbox});
  CHECK(command("a").sandbox != first.sandbox);
  CHECK(command("a").sandbox_remaining == 4h);
}

TEST_CASE_FIXTURE(EngineRig, "a run keeps its slot until its sandbox is released") {
  apply("{run_limits: {max_concurrent_runs: 1}, steps: [{run: x}]}");
  const RunId run = start("flow");
  executor.releases_at_once = false;
  end("", {.left_processes = true});
  CHECK(refusal("flow")["code"] == "run_limit");
  executor.releasing.clear();
  executor.releases_at_once = true;
  restart();
  CHECK(status(run) == "SUCCEEDED");
  CHECK(show(run)["notices"][0].get<std::string>().contains("server (pid 7)"));
}

TEST_CASE_FIXTURE(EngineRig, "a resumed run starts nothing beside its old processes") {
  const RunId run = start("{steps: [{run: x}, {pause: {signal: go}}, {name: b, run: x}]}");
  executor.releases_at_once = false;
  end("", {.left_processes = true});
  CHECK(signal("go", run.text).matched == 1);
  CHECK(running().empty());
  executor.finish_releases();
  settle();
  CHECK(command("b").sandbox.generation == 2);
}

}  // namespace flow::test
