#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(EngineRig, "a pause releases the sandbox, and its signal gives the output") {
  const RunId run = start("{steps: [{run: x}, {name: p, pause: {signal: go}}, {name: b, run: x}]}");
  end();
  CHECK(status(run) == "PAUSED");
  CHECK(executor.closed.size() == 1);
  CHECK_FALSE(engine().alarms().uptime);
  reboot(2400h);
  CHECK(signal("go", run.text, {{"ok", true}}).matched == 1);
  CHECK(step(run, "p")["output"] == Json{{"ok", true}});
  CHECK(command("b").sandbox_remaining == 4h);
  end();
  const SignalOutcome late = signal("go", run.text);
  CHECK((late.matched == 0 && !late.kept));
}

TEST_CASE_FIXTURE(EngineRig, "a run pauses only when every open branch waits") {
  const RunId run = start("{steps: [{parallel: [{pause: {signal: go}}, {sleep_seconds: 60}]}]}");
  CHECK(status(run) == "RUNNING");
  advance(60s);
  CHECK(status(run) == "PAUSED");
}

TEST_CASE_FIXTURE(EngineRig, "a signal resumes every run of its organization on that pair") {
  const std::string flow = "{steps: [{pause: {signal: go, correlation: c}}]}";
  start(flow);
  start(flow);
  org = "other";
  const RunId other = start(flow);
  org = "default";
  CHECK(signal("go", "c", {}, "id").matched == 2);
  const RunId later = start(flow);
  CHECK(signal("go", "c", {}, "id").duplicate);
  CHECK(status(later) == "PAUSED");
  org = "other";
  CHECK(status(other) == "PAUSED");
}

TEST_CASE_FIXTURE(EngineRig, "an early signal is for one pause of the runs then in flight") {
  const std::string flow = R"({steps: [{name: a, run: x},
      {name: p, pause: {signal: go, correlation: c}}, {name: b, run: x, next: [a]}]})";
  const RunId run = start(flow);
  CHECK(signal("go", "c", {{"n", 1}}).kept);
  CHECK(signal("go", "c", {{"n", 2}}).kept);
  const RunId later = start(flow);
  restart();
  end("a");
  end("a");
  CHECK(step(run, "p")["output"] == Json{{"n", 1}});
  CHECK(status(later) == "PAUSED");
  direct("b", {Directive::Kind::kGoto, "a"});
  end("a");
  CHECK(status(run) == "PAUSED");
}

TEST_CASE_FIXTURE(EngineRig, "a child takes an early signal, and the next child does not") {
  apply("{name: kid, steps: [{pause: {signal: go, correlation: c}}]}");
  const RunId run = start("{steps: [{run: x}, {name: a, flow: kid}, {name: b, flow: kid}]}");
  signal("go", "c");
  end();
  CHECK(step(run, "a")["status"] == "SUCCEEDED");
  CHECK(step(run, "b")["status"] == "PAUSED");
  CHECK(status(run) == "PAUSED");
}

TEST_CASE_FIXTURE(EngineRig, "`step pause` joins the payload to the step's output") {
  const RunId run = start("{steps: [{name: a, run: x}]}");
  end("a",
      {.output = "job=7", .directive = Directive{Directive::Kind::kPause, "done", "7"}.encode()});
  signal("done", "7", {{"ok", true}});
  CHECK(step(run, "a")["output"] == Json::parse(R"({"job": "7", "signal": {"ok": true}})"));
}

TEST_CASE_FIXTURE(EngineRig, "a pause's timeout fails the run, whatever else the flow says") {
  const RunId run = start(R"({steps: [{continue_on_error: true, parallel: [
      {pause: {signal: go, timeout_seconds: 3d}, continue_on_error: true, retry: {attempts: 3}},
      {approval: {}}]}, {run: x}]})");
  // The signal is in the same batch as the overdue timer.
  clock.pass(72h);
  CHECK(signal("go", run.text).matched == 0);
  CHECK(show(run)["error"]["type"] == "PauseTimeoutError");
  CHECK(executor.started.empty());
}

TEST_CASE_FIXTURE(EngineRig, "a pause's timer dies with that pause") {
  const RunId run =
      start("{steps: [{pause: {signal: a, timeout_seconds: 60}}, {pause: {signal: b}}]}");
  signal("a", run.text);
  advance(1h);
  CHECK(status(run) == "PAUSED");
}

TEST_CASE_FIXTURE(EngineRig, "an approval has one winner, and the losers are told") {
  const RunId run = start("{steps: [{name: ok, approval: {message: m, timeout_seconds: 60}}]}");
  std::string told;
  SUBCASE("approved") {
    decide(run, true);
    CHECK(step(run, "ok")["output"] == Json{{"approved", true},
                                            {"by", "tester"},
                                            {"comment", "why"},
                                            {"at", "2030-01-01T00:00:00.000Z"}});
    told = "already approved by tester";
  }
  SUBCASE("rejected") {
    decide(run, false);
    CHECK(show(run)["error"]["type"] == "ApprovalRejectedError");
    told = "Rejected by tester: why";
  }
  SUBCASE("timed out") {
    clock.pass(60s);
    told = "timed out";
  }
  std::string message;
  try {
    decide(run, true);
  } catch (const Error& error) {
    message = error.what();
  }
  CHECK(message.contains(told));
}

TEST_CASE_FIXTURE(EngineRig, "approving a parent reaches the child that waits") {
  apply("{name: kid, steps: [{approval: {}}]}");
  const RunId run = start("{steps: [{flow: kid}]}");
  CHECK(status(run) == "WAITING_APPROVAL");
  decide(run, true);
  CHECK(status(run) == "SUCCEEDED");
}

}  // namespace flow::test
