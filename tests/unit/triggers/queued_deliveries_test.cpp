#include "tests/unit/triggers/trigger_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(TriggerRig, "a delivery goes from queued to started, superseded or cancelled") {
  declare("a", "{name: t, event: go}",
          "run_limits: {max_concurrent_runs: 1, on_limit: latest}\nsteps: [{run: x}]");
  for (int count = 0; count < 3; ++count) CHECK(!send(R"({"type": "go"})").refusal());
  cancel({deliveries()[2]["run_id"]});
  send(R"({"type": "go", "id": "1"})");
  CHECK(send(R"({"type": "go", "id": "1"})").duplicate);
  CHECK(history() == "a:started a:superseded a:cancelled a:queued");
  start_daemon_after(1h);
  advance(1ms);
  cancel({deliveries()[0]["run_id"]});
  CHECK(history() == "a:started a:superseded a:cancelled a:started");
  CHECK(trigger("t")["last_run_id"] == deliveries()[3]["run_id"]);
}

TEST_CASE_FIXTURE(TriggerRig, "a debounce runs the last of a burst, for each key") {
  declare("a", "{event: go, debounce_seconds: 10}",
          "run_limits: {max_concurrent_runs: 1, key: '${{ input.to }}'}\nsteps: [{run: x}]");
  send(R"({"type": "go", "payload": {"to": "x"}})");
  send(R"({"type": "go", "payload": {"to": "y"}})");
  advance(9s);
  send(R"({"type": "go", "payload": {"to": "x"}})");
  start_daemon_after(1s);
  CHECK(history() == "a:superseded a:started a:queued");
  advance(9s - 1ms);
  CHECK(history() == "a:superseded a:started a:queued");
  advance(1ms);
  CHECK(history() == "a:superseded a:started a:started");
}

TEST_CASE_FIXTURE(TriggerRig, "after its debounce a request meets the limits as a newcomer") {
  declare("a", "{event: go, debounce_seconds: 1}", kOneAtATime);
  declare("b", "{event: go, debounce_seconds: 1}",
          "run_limits: {max_concurrent_runs: 1, on_limit: queue}\nsteps: [{name: b, run: x}]");
  declare("told", "{event: flow.trigger.refused}");
  for (int count = 0; count < 2; ++count) {
    send(R"({"type": "go"})");
    advance(1s);
  }
  CHECK(history() == "a:started b:started a:refused b:queued told:started");
  end("b");
  CHECK(deliveries()[3]["outcome"] == "started");
}

TEST_CASE_FIXTURE(TriggerRig, "two debounces that a new key puts in one line both end") {
  const std::string trigger = "{name: told, event: go, debounce_seconds: 10}";
  const char* event = R"({"type": "go", "payload": {"to": "x"}})";
  declare("a", trigger, "steps: [{name: work, run: x}]");
  send(event);
  declare("a", trigger,
          "run_limits: {max_concurrent_runs: 1, key: '${{ input.to }}', on_limit: queue}\n"
          "steps: [{name: work, run: x}]");
  send(event);
  start("a", with_input({{"to", "x"}}));
  advance(10s);
  end("work");
  end("work");
  CHECK(history() == "a:started a:started");
}

TEST_CASE_FIXTURE(TriggerRig, "a one-time schedule that is queued is not fired again") {
  declare("a", "{at: '" + format_time(clock.wall() + 1s) + "'}",
          "run_limits: {max_concurrent_runs: 1, on_limit: queue}\nsteps: [{run: x}]");
  start("a");
  advance(10min);
  CHECK(history() == "a:queued");
}

}  // namespace flow::test
