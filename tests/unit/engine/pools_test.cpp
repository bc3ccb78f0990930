#include "daemon/engine/admission/pools.hpp"

#include "daemon/store/steps.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

namespace {

struct PoolRig : EngineRig {
  void set(const std::string& name, std::int64_t size) {
    commit([&](Transaction& tx) { set_pool(tx, org, name, size); });
  }

  /// A flow of one step, which has the flow's name.
  RunId use(const std::string& pool, const std::string& name, const RunRequest& request = {}) {
    return start("{name: " + name + ", steps: [{name: " + name + ", run: x, pool: " + pool + "}]}",
                 request);
  }

  /// As if the command of that step asked, and waited.
  RunRequest from(const RunId& run, const std::string& name) {
    return {.calling_step = step(run, name)["id"].get<StepKey>(),
            .caller_waits = true,
            .patience = Patience::kWaits};
  }
};

}  // namespace

TEST_CASE_FIXTURE(PoolRig, "a pool's places go round flows and children, in order of arrival") {
  workers = 3;
  restart();
  set("db", 2);
  apply("{name: child, steps: [{name: c, run: x, pool: db, timeout_seconds: 10}]}");
  const RunId first = use("db", "a");
  use("db", "b");
  start("{name: parent, steps: [{flow: child}]}");
  const RunId cancelled = use("db", "d");
  const RunId last = use("db", "e");
  start("{name: free, steps: [{name: free, run: x}]}");
  CHECK(running() == "a b free");
  CHECK(step(last, "e")["waiting"]["holders"][0] == first.text);
  advance(1min);
  restart();
  cancel(cancelled);
  end("a");
  CHECK(running() == "b free c");
  CHECK(command("c").timeout == 10s);
  end("b");
  CHECK(running() == "free c e");
}

TEST_CASE_FIXTURE(PoolRig, "only an attempt holds a place: no `if`, backoff or later step does") {
  set("db", 1);
  start(
      "{retry: {backoff_seconds: 5}, steps: [{name: a, run: x, pool: db, if: t}, {name: after, "
      "run: x}]}");
  use("db", "b");
  CHECK(running() == "a b");
  end("a");
  use("db", "c");
  CHECK(running() == "b");
  end("b");
  end("a", {.code = 1});
  use("db", "d");
  advance(5s);
  CHECK(running() == "c");
  end("c");
  end("d");
  end("a");
  use("db", "e");
  CHECK(running() == "after e");
}

TEST_CASE_FIXTURE(PoolRig, "members inherit a pool, and a new size ends no attempt") {
  set("db", 1);
  const RunId run = start(
      "{steps: [{pool: db, parallel: [{name: a, run: x}, {name: b, run: x}, "
      "{name: c, run: x}, {name: d, run: x}]}]}");
  set("db", 2);
  CHECK(running() == "a b");
  set("db", 1);
  end("a");
  CHECK(running() == "b");
  CHECK_THROWS_WITH_AS(commit([&](Transaction& tx) { remove_pool(tx, org, "db"); }),
                       doctest::Contains("in use"), Error);
  cancel(run);
  CHECK(executor.started.size() == 2);
  commit([&](Transaction& tx) { remove_pool(tx, org, "db"); });
}

TEST_CASE_FIXTURE(PoolRig, "a pool is its organization's, and an unknown one starts no run") {
  set("db", 1);
  const std::string flow = "{steps: [{run: x}, {run: x, pool: db}]}";
  const RunId run = start(flow);
  commit([&](Transaction& tx) { remove_pool(tx, org, "db"); });
  end();
  CHECK(show(run)["error"]["type"] == "StepSetupError");
  set("db", 1);
  org = "other";
  CHECK(refusal(flow)["code"] == "unknown_pool");
}

TEST_CASE_FIXTURE(PoolRig, "the wait that would close a circle is refused, and no earlier one") {
  bool two_pools = false;
  SUBCASE("in one pool") {}
  SUBCASE("across two") { two_pools = true; }
  set("one", two_pools ? 1 : 2);
  set("two", 1);
  const RunId a = use("one", "a");
  const RunId b = use(two_pools ? "two" : "one", "b");
  const RunId under_a = use(two_pools ? "two" : "one", "c", from(a, "a"));
  CHECK(step(under_a, "c")["status"] == "PENDING");
  const RunId under_b = use("one", "d", from(b, "b"));
  CHECK(show(under_b)["error"]["message"].get<std::string>().contains("would never end"));
  end("b");
  CHECK(running() == "a c");
}

TEST_CASE_FIXTURE(PoolRig, "a circle through a pool and a run limit is refused too") {
  set("db", 1);
  const RunId holder = use("db", "a");
  apply("{run_limits: {max_concurrent_runs: 1}, steps: [{run: x, pool: db}]}");
  start("flow");
  CHECK(refusal("flow", from(holder, "a"))["message"].get<std::string>().contains("never end"));
}

TEST_CASE_FIXTURE(PoolRig, "a pool cannot shrink to the places that wait for it") {
  set("db", 2);
  const RunId holder = use("db", "a");
  use("db", "b");
  use("db", "c", from(holder, "a"));
  CHECK_THROWS_WITH_AS(set("db", 1), doctest::Contains("for ever"), Error);
}

}  // namespace flow::test
