#include "daemon/engine/admission/waiting_line.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/waiters.hpp"
#include "tests/support/engine_rig.hpp"

namespace flow::test {

using namespace std::chrono_literals;

namespace {

struct LineRig : EngineRig {
  std::map<RunId, std::unique_ptr<Attendant>> callers;

  void limit_to(const std::string& limits, const std::string& rest = "steps: [{run: x}]") {
    apply("{run_limits: {" + limits + "}, " + rest + "}");
  }

  /// As `--wait-for-slot`.
  RunId wait_attached() {
    return commit([&](Transaction& tx) {
      const RunId id = create(tx, "flow", {.caller_waits = true, .patience = Patience::kWaits});
      attend(tx, id);
      return id;
    });
  }

  void attend(Transaction& tx, const RunId& id) {
    callers[id] = std::make_unique<Attendant>(engine().attendance(), [] { return true; });
    attend_request(tx, *callers[id], id);
  }

  void crash() {
    callers.clear();
    restart();
  }

  /// The first letter of each status; "-" where nothing is left of the request.
  std::string states(const std::vector<RunId>& ids) {
    std::string letters;
    for (const RunId& id : ids) {
      const bool exists =
          commit([&](Transaction& tx) { return store::find_run(tx.db, id); }).has_value();
      const std::string name = exists ? status(id) : "-";
      letters += name == "SUPERSEDED" ? 'x' : name.front();
    }
    return letters;
  }

  std::size_t runs_listed() {
    return commit(
               [&](Transaction& tx) { return store::list_runs(tx.db, {.org = org, .limit = 99}); })
        .size();
  }
};

}  // namespace

TEST_CASE_FIXTURE(LineRig, "stored and attached requests share one line, across a restart") {
  limit_to("max_concurrent_runs: 1, on_limit: queue");
  const std::vector ids{start("flow"),   wait_attached(), start("flow"),
                        wait_attached(), start("flow"),   start("flow")};
  CHECK(states(ids) == "RQQQQQ");
  CHECK(runs_listed() == 1);
  cancel(ids[4]);
  crash();
  end();
  CHECK(states(ids) == "SQQQCQ");
  commit([&](Transaction& tx) { attend(tx, ids[1]); });
  CHECK(states(ids) == "SRQQCQ");
  end();
  end();
  CHECK(states(ids) == "SSSQCQ");
  advance(Attendance::kTimeToReturn);
  CHECK(states(ids) == "SSS-CR");
  CHECK(runs_listed() == 4);
}

TEST_CASE_FIXTURE(LineRig, "a freed slot goes to the first waiter, before any newcomer") {
  limit_to("max_concurrent_runs: 1");
  const std::vector ids{wait_attached(), wait_attached(), wait_attached(), wait_attached()};
  callers.erase(ids[2]);
  CHECK(commit([&](Transaction& tx) { return leave_line(tx, ids[2]); })->limit ==
        "max_concurrent_runs");
  executor.end(command().id, {});
  CHECK(refusal("flow")["code"] == "run_limit");
  CHECK(states(ids) == "SR-Q");
  end();
  CHECK(states(ids) == "SS-R");
}

TEST_CASE_FIXTURE(LineRig, "nobody is refused for a waiter that a restart left behind") {
  limit_to("max_concurrent_runs: 1");
  const std::vector ids{start("flow"), wait_attached()};
  crash();
  end();
  CHECK(refusal("flow").is_null());
}

TEST_CASE_FIXTURE(LineRig, "waiters are woken by time, and by a raised limit") {
  limit_to("cooldown_seconds: 30");
  const std::vector ids{wait_attached(), wait_attached(), wait_attached()};
  advance(30s - 1ms);
  CHECK(states(ids) == "RQQ");
  advance(1ms);
  CHECK(states(ids) == "RRQ");
  limit_to("");
  CHECK(states(ids) == "RRR");
}

TEST_CASE_FIXTURE(LineRig, "a newcomer takes no slot from a waiter as a cooldown ends") {
  limit_to("cooldown_seconds: 200ms");
  const std::vector ids{wait_attached(), wait_attached(), wait_attached(), wait_attached()};
  // No turn comes between the time passing and the newcomer's request.
  for (int tick = 0; tick < 6; ++tick) {
    clock.pass(100ms);
    CHECK(refusal("flow")["code"] == "run_limit");
  }
  CHECK(states(ids) == "RRRR");
}

TEST_CASE_FIXTURE(LineRig, "a waiter is not left behind a slot that a rollback gave back") {
  limit_to("max_concurrent_runs: 1, on_limit: queue");
  const std::vector ids{start("flow"), start("flow")};
  executor.end(command().id, {});
  engine().post({[](Transaction&) { throw StorageError("disk I/O error", false); }});
  settle();
  advance(2s);
  CHECK(states(ids) == "SR");
}

TEST_CASE_FIXTURE(LineRig, "latest keeps the newest for each key, and spends nothing on the rest") {
  limit_to(
      "max_concurrent_runs: 1, max_runs_per_window: 2, on_limit: latest, key: '${{ input.to }}'");
  const auto to = [&](const char* where) { return start("flow", with_input({{"to", where}})); };
  const std::vector ids{to("a"), to("b"), to("a"), to("b"), to("a"), to("a")};
  CHECK(states(ids) == "RRxQxQ");
  CHECK(show(ids[2])["error"]["type"] == "superseded");
  end();
  CHECK(states(ids) == "SRxQxR");
}

TEST_CASE_FIXTURE(LineRig, "cancel_older cancels one run, once, and waits for its finally") {
  limit_to("max_concurrent_runs: 2, on_limit: cancel_older",
           "steps: [{name: work, run: x}], finally: [{name: tidy, run: x}]");
  executor.cancels_at_once = false;
  const std::vector ids{start("flow"), start("flow"), start("flow"), start("flow")};
  CHECK(states(ids) == "RRxQ");
  end("work", {.ending = Ending::kCancelled});
  const RunId last = start("flow");
  CHECK(running() == "work tidy");
  CHECK(status(last) == "QUEUED");
  end("tidy");
  CHECK(states(ids) == "CRxx");
  CHECK(status(last) == "RUNNING");
  end("work");
  end("tidy");
  CHECK(status(ids[1]) == "SUCCEEDED");
}

TEST_CASE_FIXTURE(LineRig, "cancel_older spares a run until nothing else is in the way") {
  limit_to("max_concurrent_runs: 1, cooldown_seconds: 30, on_limit: cancel_older");
  const std::vector ids{start("flow"), start("flow")};
  advance(30s - 1ms);
  CHECK(states(ids) == "RQ");
  advance(1ms);
  CHECK(states(ids) == "CR");
}

TEST_CASE_FIXTURE(LineRig, "past 1,000 stored requests only an attached caller may wait") {
  limit_to("max_concurrent_runs: 1, on_limit: queue");
  commit([&](Transaction& tx) {
    for (int count = 0; count <= kMostStoredRequests; ++count) create(tx, "flow");
  });
  CHECK(refusal("flow")["limit"] == "queue_full");
  CHECK(status(wait_attached()) == "QUEUED");
  CHECK(refusal("flow", {.patience = Patience::kNone})["limit"] == "max_concurrent_runs");
}

TEST_CASE_FIXTURE(LineRig, "a request by name runs the version that is current at its turn") {
  const std::string limits = "max_concurrent_runs: 1, on_limit: queue";
  const auto inputs = [](const std::string& usual) {
    return "inputs: {a: {default: " + usual + "}, b: {default: " + usual + "}}, steps: [{run: x}]";
  };
  limit_to(limits, inputs("old"));
  start("flow");
  const RunId mended = start("flow", with_input({{"a", "old"}}));
  limit_to(limits, inputs("new"));
  end();
  CHECK(show(mended)["version"] == 2);
  CHECK(show(mended)["input"] == Json{{"a", "old"}, {"b", "new"}});
}

TEST_CASE_FIXTURE(LineRig, "a request that can no longer start fails, and holds up nobody") {
  limit_to("max_concurrent_runs: 1, on_limit: queue");
  const std::vector ids{start("flow"), start("flow"), start("flow", with_input({{"n", "1"}}))};
  limit_to("max_concurrent_runs: 1", "inputs: {n: {required: true}}, steps: [{run: x}]");
  end();
  CHECK(states(ids) == "SFR");
  CHECK(show(ids[1])["error"]["type"] == "RunSetupError");
}

TEST_CASE_FIXTURE(LineRig, "a key that is added moves waiters to lines of their own") {
  limit_to("max_concurrent_runs: 1, on_limit: queue");
  const auto to = [&](const char* where) { return start("flow", with_input({{"to", where}})); };
  const std::vector ids{to("a"), to("b"), to("b"), to("c")};
  limit_to("max_concurrent_runs: 1, on_limit: queue, key: '${{ input.to }}'");
  CHECK(states(ids) == "RRQR");
}

TEST_CASE_FIXTURE(LineRig, "an idempotency key joins a request, and then its run") {
  limit_to("max_concurrent_runs: 1, on_limit: latest");
  start("flow");
  const RunId keyed = start("flow", {.idempotency_key = "k"});
  CHECK(start("flow", {.idempotency_key = "k"}) == keyed);
  end();
  CHECK(status(keyed) == "RUNNING");
  CHECK(start("flow", {.idempotency_key = "k"}) == keyed);
}

}  // namespace flow::test
