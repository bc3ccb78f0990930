// No one run may stop the engine for the others.
#include "daemon/store/idempotency.hpp"
#include "daemon/store/runs.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {
namespace {

using std::chrono::seconds;

struct SpoiltRig : EngineRig {
  /// As if a newer flowd refused what an older one had stored.
  void spoil_definitions() {
    commit([](Transaction& tx) { tx.db.execute("UPDATE versions SET definition_json = '[]'"); });
    restart();
  }

  RunRecord row(const RunId& run) {
    return commit([&](Transaction& tx) { return store::find_run(tx.db, run).value(); });
  }
};

}  // namespace

TEST_CASE_FIXTURE(SpoiltRig, "a run that the engine cannot take further fails, and blocks nobody") {
  workers = 2;
  restart();
  apply("{name: child, steps: [{parallel: [{name: a, run: x}, {name: b, run: x}]}]}");
  const RunId running_run = start("{name: parent, steps: [{flow: child}]}");
  const RunId queued = start("{name: queued, steps: [{run: x}]}");
  const RunId asleep = start("{name: asleep, steps: [{sleep_seconds: 1}]}");
  const RunId paused = start("{name: paused, steps: [{pause: {signal: go}}]}");
  spoil_definitions();
  start("{name: healthy, steps: [{name: fine, run: x}]}");
  end("a");
  advance(seconds(5));
  cancel(paused);
  CHECK(running() == "fine");
  for (const RunId& run : {running_run, queued, asleep, paused}) {
    CHECK(row(run).status == RunStatus::kFailed);
    CHECK(row(run).error.type == "InternalError");
  }
  CHECK(commit([](Transaction& tx) { return store::count_runs_in_flight(tx.db); }) == 1);
}

TEST_CASE_FIXTURE(EngineRig, "a run with no process cancels at once, and twice frees one slot") {
  workers = 1;
  restart();
  executor.cancels_at_once = executor.releases_at_once = false;
  const RunId in_backoff = start("{name: failing, steps: [{run: x}]}");
  end("", {.code = 1});
  start("{name: busy, steps: [{run: x}]}");
  apply("{run_limits: {max_concurrent_runs: 1}, steps: [{run: x}]}");
  for (const RunId& run :
       {in_backoff, start("flow"), start("{name: a, steps: [{sleep_seconds: 9}]}"),
        start("{name: b, steps: [{pause: {signal: go}}]}")}) {
    cancel(run);
    CHECK(status(run) == "CANCELLED");
    cancel(run);
  }
  CHECK(refusal("flow").is_null());
  CHECK(refusal("flow")["code"] == "run_limit");
}

TEST_CASE_FIXTURE(EngineRig, "a member that fails as it starts keeps the next from starting") {
  apply("{name: child, steps: [{run: x}]}");
  const RunId run = start("{steps: [{parallel: [{flow: missing}, {name: next, flow: child}]}]}");
  CHECK(status(run) == "FAILED");
  CHECK(step(run, "next")["status"] == "SKIPPED");
  CHECK(executor.started.empty());
}

TEST_CASE_FIXTURE(EngineRig, "where one signal ends a good item and a failed one, none follows") {
  const RunId run =
      start(R"({steps: [{name: items, for_each: [0, 1, 2], max_parallel: 2, parallel: [
      {pause: {signal: go}}, {name: work, run: x, retry: {attempts: 1}}]}]})");
  end("work");
  end("work", {.code = 1});
  signal("go", run.text);
  CHECK(status(run) == "FAILED");
  CHECK(step(run, "items[2]")["status"] == "SKIPPED");
  CHECK(!dump_json(show(run)).contains("work[2]"));
}

TEST_CASE_FIXTURE(EngineRig, "a recursion that cannot end fails before it fans out") {
  apply("{name: ping, steps: [{for_each: [1, 2, 3], max_parallel: 3, flow: pong}]}");
  apply("{name: pong, steps: [{for_each: [1, 2, 3], max_parallel: 3, flow: ping}]}");
  const Json run = show(start("ping"));
  CHECK(run["error"]["message"].get<std::string>().contains("16 deep"));
  CHECK(commit([](Transaction& tx) { return store::newest_run(tx.db); }) <= RunKey{20});
}

TEST_CASE_FIXTURE(EngineRig, "lists inside each other fail before they multiply") {
  std::string flow = "{sleep_seconds: 0}";
  for (int depth = 0; depth < 15; ++depth) {
    flow.insert(0, "{for_each: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9], max_parallel: 10, parallel: [");
    flow += "]}";
  }
  const Json run = show(start("{steps: [" + flow + "]}"));
  CHECK(run["error"]["message"].get<std::string>().contains("limit is 250000"));
  CHECK(run["steps"].size() < 200);
}

TEST_CASE_FIXTURE(EngineRig, "a list of wide groups fails before its first item is made") {
  const auto repeated = [](const std::string& text, int count) {
    std::string list = '[' + text;
    while (--count > 0) list += ", " + text;
    return list + ']';
  };
  const Json wide = show(start("{steps: [{for_each: " + repeated("0", 500) +
                               ", parallel: " + repeated("{run: x}", 500) + "}]}"));
  CHECK(wide["error"]["message"].get<std::string>().contains("250500 steps"));
  CHECK(wide["steps"].size() == 1);
}

TEST_CASE_FIXTURE(EngineRig, "an old request id is forgotten, however many newer ones sort first") {
  commit([](Transaction& tx) {
    store::insert_reply(tx.db, "old", tx.now.wall - seconds(2), {"reply"});
    for (int id = 0; id < 200; ++id) {
      store::insert_reply(tx.db, std::to_string(id), tx.now.wall, {"reply"});
    }
    store::forget_some_replies(tx.db, tx.now.wall - seconds(1));
    CHECK_FALSE(store::find_reply(tx.db, "old"));
    CHECK(store::find_reply(tx.db, "0"));
  });
}

}  // namespace flow::test
