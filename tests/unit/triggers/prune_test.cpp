#include "daemon/upkeep/prune.hpp"

#include <future>

#include "daemon/store/readers.hpp"
#include "shared/supervisor/log_reader.hpp"
#include "tests/unit/triggers/trigger_rig.hpp"

namespace flow::test {
namespace {

struct NoLogFiles final : LogFiles {
  [[nodiscard]] std::unique_ptr<LogReader> open(const AttemptId& /*id*/,
                                                ExecutorKind /*executor*/) const override {
    return nullptr;
  }
  void remove(const AttemptId& /*id*/, ExecutorKind /*executor*/) const override {}
};

struct PruneRig : TriggerRig {
  /// Gives the time at which to do so again.
  WallTime keep_only(Duration keep) {
    Readers readers(home().database());
    auto next = std::async(std::launch::async, [&] {
      return prune_expired(engine(), readers, NoLogFiles(), keep, clock.wall_time);
    });
    while (next.wait_for(Duration(1)) != std::future_status::ready) settle();
    return next.get();
  }

  int rows(const std::string& table) {
    return commit([&](Transaction& tx) {
      return tx.db.one<int>("SELECT count(*) FROM " + table).value_or(-1);
    });
  }
};

constexpr Duration kPruneDay = std::chrono::days(1);

TEST_CASE("pruning takes whole trees, and spares those in flight") {
  PruneRig rig;
  rig.declare("leaf", "");
  rig.start("steps: [{for_each: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10], flow: leaf}]");
  const RunId open = rig.start("steps: [{flow: leaf}, {pause: {signal: go}}]");
  rig.advance(2 * kPruneDay);
  CHECK(rig.rows("runs") == 13);
  rig.keep_only(kPruneDay);
  CHECK(rig.rows("runs") == 2);
  rig.cancel(open);
  rig.keep_only(Duration::zero());
  for (const char* table : {"runs", "run_data", "steps", "attempts"}) CHECK(rig.rows(table) == 0);
}

TEST_CASE("pruning returns no budget and frees no id") {
  PruneRig rig;
  rig.declare("a", "{name: t, event: e}",
              "run_limits: {max_runs_per_window: 1, window_seconds: 3d}");
  rig.send(R"({"type": "e", "id": "1"})");
  rig.advance(2 * kPruneDay);
  rig.keep_only(kPruneDay);
  for (const char* table : {"runs", "deliveries", "payloads"}) CHECK(rig.rows(table) == 0);
  CHECK(rig.refusal("a")["code"] == "run_limit");
  CHECK(rig.send(R"({"type": "e", "id": "1"})").duplicate);
}

TEST_CASE("retention is next due when a run or its idempotency key expires") {
  PruneRig rig;
  const WallTime start = rig.clock.wall_time;
  rig.declare("a", "");
  const RunId keyed = rig.start("a", {.idempotency_key = "k"});
  rig.advance(kPruneDay);
  CHECK(rig.keep_only(3 * kPruneDay) == start + 3 * kPruneDay + Duration(1));
  rig.advance(4 * kPruneDay);
  CHECK(rig.keep_only(3 * kPruneDay) == start + 7 * kPruneDay);
  CHECK(rig.start("a", {.idempotency_key = "k"}) == keyed);
  rig.advance(2 * kPruneDay);
  rig.keep_only(3 * kPruneDay);
  CHECK(rig.rows("runs") == 0);
}

TEST_CASE("a built-in event that is still owed outlives pruning") {
  PruneRig rig;
  rig.declare("dog", "{name: t, event: flow.run.succeeded}", kOneAtATime);
  rig.declare("a", "");
  rig.start("dog");
  rig.start("a");
  rig.advance(std::chrono::seconds(1));
  rig.keep_only(Duration::zero());
  rig.end();
  rig.advance(kFiringRetryDelay);
  CHECK(rig.show({rig.trigger("t")["last_run_id"]})["input"]["flow"] == "a");
}

}  // namespace
}  // namespace flow::test
