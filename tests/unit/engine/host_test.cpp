#include "daemon/api/run_lookup.hpp"
#include "daemon/engine/steps/attempts.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

constexpr HostId kTestHost{7};
constexpr const char* kFlowWithCleanUp = R"({retry: {attempts: 3, backoff_seconds: [30]},
    steps: [{name: a, run: x}, {name: b, run: x}], finally: [{name: tidy, run: x}]})";

struct HostRig : EngineRig {
  RunId start_hosted(const char* flow, bool needs_host = false) {
    return start(flow, {.caller = Caller{.needs_host = needs_host}, .host = kTestHost});
  }

  void leave(const RunId& run) {
    executor.events.emplace_back(HostLeft{run});
    settle();
  }
};

}  // namespace

TEST_CASE_FIXTURE(HostRig, "a run ends with its host, and the daemon cleans up") {
  const RunId run = start_hosted(kFlowWithCleanUp);
  CHECK(command("a").host == kTestHost);
  SUBCASE("in a step") {}
  SUBCASE("in a backoff") { end("a", {.code = 1}); }
  SUBCASE("after a restart") { restart(); }
  leave(run);
  CHECK(running() == "tidy");
  CHECK_FALSE(is_set(command("tidy").host));
  end("tidy");
  CHECK(status(run) == "CANCELLED");
}

TEST_CASE_FIXTURE(HostRig, "the daemon does not start a command that its host died before") {
  slice = 1;  // The cancel takes a turn for each group.
  restart();
  const RunId run = start_hosted(
      "{steps: [{parallel: [{parallel: [{parallel: [{parallel: [{name: a, run: x}]}]}]}]}]}");
  const AttemptId unstarted = command("a").id;
  executor.running.clear();
  executor.events = {HostLeft{run}, AttemptUnstarted{unstarted}};
  settle();
  CHECK(executor.started.size() == 1);
  CHECK(status(run) == "CANCELLED");
}

TEST_CASE_FIXTURE(HostRig, "a run goes on without a host that a reboot took") {
  const RunId run = start_hosted("{steps: [{approval: {message: ok}}, {name: a, run: x}]}");
  reboot(std::chrono::minutes(1));
  leave(run);
  decide(run, true);
  CHECK_FALSE(is_set(command("a").host));
}

TEST_CASE_FIXTURE(HostRig, "an interrupt counts once, though supervisor and host both tell") {
  const RunId run = start_hosted(kFlowWithCleanUp);
  end("a", {.interrupted = true});
  commit([&](Transaction& tx) {
    request_cancel(tx, tx.run(find_run_named(tx.db, org, run.text).key), false);
  });
  CHECK(running() == "tidy");
  CHECK(command("tidy").is_clean_up);
  end("tidy");
  CHECK(status(run) == "CANCELLED");
}

TEST_CASE_FIXTURE(HostRig, "an exec takes no worker, and outlives its host by one attempt") {
  workers = 1;
  restart();
  start("{name: other, steps: [{name: busy, run: x}]}");
  const RunId run = start_hosted("{steps: [{name: a, run: x}]}", true);
  CHECK(running() == "busy a");
  SUBCASE("in its command") {
    leave(run);
    CHECK(running() == "busy a");
    end("a", {.code = 1});
  }
  SUBCASE("in a backoff") {
    end("a", {.code = 1});
    leave(run);
  }
  CHECK(status(run) == "FAILED");
  CHECK(step(run, "a")["attempts"].size() == 1);
}

TEST_CASE_FIXTURE(HostRig, "a backoff is cut short only for the attempt that it follows") {
  const RunId run = start_hosted(kFlowWithCleanUp);
  const auto cut_short = [&](const AttemptId& attempt, bool give_up) {
    commit([&](Transaction& tx) { end_backoff(tx, attempt, give_up); });
  };
  const AttemptId first = command("a").id;
  end("a", {.code = 1});
  cut_short(first, false);
  const AttemptId second = command("a").id;
  end("a", {.code = 2});
  CHECK_THROWS_AS(cut_short(first, true), Error);
  cut_short(second, true);
  end("tidy");
  CHECK(show(run)["error"]["message"] == "The command exited with code 2");
}

}  // namespace flow::test
