#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

TEST_CASE_FIXTURE(EngineRig, "concurrency counts runs in flight, and a refusal leaves nothing") {
  apply("{run_limits: {max_concurrent_runs: 2}, steps: [{run: x}]}");
  const RunId first = start("flow");
  const RunId second = start("flow");
  const Json error = refusal("flow");
  CHECK(error["message"] ==
        "Run limit reached: This flow allows 2 concurrent run(s) and 2 are already in progress");
  CHECK(error["limit"] == "max_concurrent_runs");
  CHECK(error["blocking_runs"] == Json::array({first.text, second.text}));
  CHECK(executor.started.size() == 2);

  cancel(first);
  cancel(first);
  CHECK(refusal("flow").is_null());
  CHECK_FALSE(refusal("flow").is_null());
}

TEST_CASE_FIXTURE(EngineRig, "paused runs and approvals hold their slots") {
  apply("{run_limits: {max_concurrent_runs: 1}, steps: [{pause: {signal: go}}, {approval: {}}]}");
  const RunId run = start("flow");
  CHECK_FALSE(refusal("flow").is_null());
  signal("go", run.text);
  CHECK(status(run) == "WAITING_APPROVAL");
  CHECK_FALSE(refusal("flow").is_null());
  decide(run, true);
  CHECK(refusal("flow").is_null());
}

TEST_CASE_FIXTURE(EngineRig, "the window trails by one hour, however runs ended") {
  apply("{run_limits: {max_runs_per_window: 2}, steps: [{run: x}]}");
  cancel(start("flow"));
  advance(10min);
  cancel(start("flow"));
  advance(50min - 1ms);
  const Json error = refusal("flow");
  CHECK(error["message"] ==
        "Run limit reached: This flow allows 2 run(s) per 3600 seconds and 2 have already started");
  CHECK(error["allowed_at"] == "2030-01-01T01:00:00.000Z");
  CHECK(error["retry_after_seconds"] == 1);
  advance(1ms);
  CHECK(refusal("flow").is_null());
  CHECK(refusal("flow")["retry_after_seconds"] == 600);
}

TEST_CASE_FIXTURE(EngineRig, "a refusal restarts no cooldown") {
  apply("{run_limits: {cooldown_seconds: 30}, steps: [{run: x}]}");
  start("flow");
  advance(12s);
  CHECK(refusal("flow")["message"] ==
        "Run limit reached: This flow requires 30 seconds between runs and the last one started 12 "
        "seconds ago");
  advance(18s);
  CHECK(refusal("flow").is_null());
}

TEST_CASE_FIXTURE(EngineRig, "a refusal gives the time at which all timed limits allow a run") {
  apply(
      "{run_limits: {max_runs_per_window: 1, window_seconds: 60, cooldown_seconds: 90}, "
      "steps: [{run: x}]}");
  start("flow");
  const Json error = refusal("flow");
  CHECK(error["limit"] == "max_runs_per_window");
  CHECK(error["retry_after_seconds"] == 90);
}

TEST_CASE_FIXTURE(EngineRig, "setting the clock changes no cooldown") {
  apply("{run_limits: {cooldown_seconds: 30}, steps: [{sleep_seconds: 0}]}");
  start("flow");
  SUBCASE("back") { clock.wall_time -= 1h; }
  SUBCASE("forward") { clock.wall_time += 1h; }
  SUBCASE("back, then a restart") {
    clock.wall_time -= 1h;
    restart();
  }
  SUBCASE("back, across a reboot") { reboot(-1h); }
  advance(29s);
  CHECK(refusal("flow")["retry_after_seconds"] == 1);
  advance(1s);
  CHECK(refusal("flow").is_null());
}

TEST_CASE_FIXTURE(EngineRig, "time with the machine off counts") {
  apply("{run_limits: {cooldown_seconds: 1h}, steps: [{sleep_seconds: 0}]}");
  start("flow");
  reboot(59min);
  CHECK(refusal("flow")["retry_after_seconds"] == 60);
}

TEST_CASE_FIXTURE(EngineRig, "the version being run has the limits, and all versions count") {
  const std::string loose = "{steps: [{run: x}]}";
  for (int i = 0; i < 5; ++i) start(loose);
  CHECK(refusal("{run_limits: {max_concurrent_runs: 2}, steps: [{run: x}]}")["message"] ==
        "Run limit reached: This flow allows 2 concurrent run(s) and 5 are already in progress");
  CHECK(refusal("{run_limits: {max_runs_per_window: 2}, steps: [{run: x}]}")["message"] ==
        "Run limit reached: This flow allows 2 run(s) per 3600 seconds and 5 have already started");
  CHECK(refusal(loose).is_null());
}

TEST_CASE_FIXTURE(EngineRig, "each organization has its own budget for a shared flow") {
  org = "shared";
  apply("{run_limits: {max_concurrent_runs: 1}, steps: [{run: x}]}");
  for (const char* caller : {"a", "b"}) {
    org = caller;
    CHECK(refusal("flow")["code"] == "not_found");
    CHECK(show(start("shared/flow"))["flow"] == "shared/flow");
    CHECK(refusal("shared/flow")["code"] == "run_limit");
  }
}

TEST_CASE_FIXTURE(EngineRig, "a key splits the budget, and a version without one counts it all") {
  const std::string keyed =
      "{run_limits: {max_concurrent_runs: 1, key: '${{ input.to }}'}, steps: [{run: x}]}";
  CHECK(refusal(keyed, with_input({{"to", "eu"}})).is_null());
  CHECK(refusal(keyed, with_input({{"to", "us"}})).is_null());
  CHECK(refusal(keyed, with_input({{"to", "eu"}}))["blocking_runs"].size() == 1);
  CHECK(refusal("{run_limits: {max_concurrent_runs: 2}, steps: [{run: x}]}")["code"] ==
        "run_limit");
}

TEST_CASE_FIXTURE(EngineRig, "deleting a flow returns no budget") {
  const std::string flow = "{run_limits: {cooldown_seconds: 60}, steps: [{run: x}]}";
  start(flow);
  commit([&](Transaction& tx) { delete_flow(tx, find_flow(tx.db, {org, "flow"})); });
  CHECK(refusal("flow")["code"] == "not_found");
  CHECK(refusal(flow)["code"] == "run_limit");
}

TEST_CASE_FIXTURE(EngineRig, "an idempotency key joins for seven days, and spends nothing") {
  apply("{run_limits: {max_concurrent_runs: 1}, steps: [{run: x}]}");
  RunRequest request = with_input({{"n", 1}});
  request.idempotency_key = "job";
  const RunId first = start("flow", request);
  CHECK(start("flow", request) == first);
  end();
  advance(168h - 1ms);
  CHECK(start("flow", request) == first);
  request.input = with_input({{"n", 2}}).input;
  CHECK(refusal("flow", request)["code"] == "idempotency_conflict");
  advance(1ms);
  CHECK(start("flow", request) != first);
}

}  // namespace flow::test
