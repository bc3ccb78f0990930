#include "daemon/upkeep/prune.hpp"

#include <future>

#include "daemon/store/readers.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/unused.hpp"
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

  /// The numbers of a flow's versions.
  std::string versions(const std::string& flow) {
    return commit([&](Transaction& tx) {
      std::string numbers;
      for (const auto& version : store::list_versions(tx.db, find_flow(tx.db, {org, flow}).key)) {
        numbers += std::to_string(version.number);
      }
      return numbers;
    });
  }

  void run_version(const std::string& flow, std::int64_t number) {
    commit([&](Transaction& tx) {
      create_run(tx,
                 {.org = org, .target = find_target(tx.db, find_flow(tx.db, {org, flow}), number)});
    });
  }

  /// Commits one call of `advance(Database&)` at a time. Gives the most rows that one changed.
  template <typename Advance>
  int most_rows_at_once(Advance advance_once) {
    int most = 0;
    bool more = true;
    while (more) {
      commit([&](Transaction& tx) {
        const int before = tx.db.change_mark();
        more = advance_once(tx.db);
        most = std::max(most, tx.db.change_mark() - before);
      });
    }
    return most;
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

TEST_CASE("a flow's own keep_days may be shorter or longer than the daemon's") {
  PruneRig rig;
  rig.declare("brief", "{event: e}", "keep_days: 1");
  rig.declare("usual", "{event: e}");
  rig.declare("lasting", "{event: e}", "keep_days: 0");
  rig.send(R"({"type": "e"})");
  for (const char* left : {"usual:started lasting:started", "lasting:started"}) {
    rig.advance(2 * kPruneDay);
    rig.keep_only(3 * kPruneDay);
    CHECK(rig.history() == left);
    CHECK(rig.rows("runs") == rig.rows("deliveries"));
  }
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

TEST_CASE("a run is never shown half pruned, and any later prune finishes it") {
  PruneRig rig;
  rig.declare("leaf", "");
  const RunId run = rig.start("steps: [{flow: leaf}, {sleep_seconds: 1ms}]");
  rig.advance(kPruneDay);
  rig.commit([](Transaction& tx) {
    tx.db.script(
        "CREATE TEMP TRIGGER interruption BEFORE DELETE ON runs WHEN old.parent = 0 "
        "BEGIN SELECT raise(ABORT, 'interrupted'); END");
  });
  CHECK_THROWS(rig.keep_only(Duration::zero()));
  rig.restart();
  CHECK(rig.rows("runs WHERE parent = 0") == 1);
  CHECK_THROWS_AS(rig.show(run), Error);
  CHECK_THROWS_AS(rig.show({run.text.substr(0, 8)}), Error);
  CHECK_THROWS_AS(rig.show({"last"}), Error);
  rig.commit([&](Transaction& tx) {
    CHECK(store::list_runs(tx.db, {.org = rig.org, .limit = 10}).empty());
    CHECK_THROWS_AS(store::get_run(tx.db, RunKey{1}), Error);
  });
  rig.keep_only(30 * kPruneDay);
  for (const char* table : {"runs", "steps"}) CHECK(rig.rows(table) == 0);
}

TEST_CASE("a kept signal goes once no run can take it") {
  PruneRig rig;
  const std::string flow = "steps: [{approval: {}}, {pause: {signal: go, correlation: c}}]";
  const RunId run = rig.start(flow);
  for (const char* correlation : {"a", "b", "c"}) REQUIRE(rig.signal("go", correlation).kept);
  rig.start(flow);
  rig.keep_only(Duration::zero());
  rig.decide(run, true);
  CHECK(rig.status(run) == "SUCCEEDED");
  CHECK(rig.rows("signals") == 3);
  rig.keep_only(kPruneDay);
  for (const char* table : {"signals", "signals_taken"}) CHECK(rig.rows(table) == 0);
}

TEST_CASE("admissions go once they are past every window that their flow has had") {
  PruneRig rig;
  const std::string limits = "run_limits: {max_runs_per_window: 3, window_seconds: 3d}";
  rig.declare("a", "", limits);
  for (int run = 0; run < 3; ++run) rig.start("a");
  rig.declare("a", "");
  rig.advance(2 * kPruneDay);
  for (int pass = 0; pass < 2; ++pass) rig.keep_only(Duration::zero());
  CHECK(rig.versions("a") == "2");
  rig.declare("a", "", limits);
  CHECK(rig.refusal("a")["code"] == "run_limit");

  rig.advance(2 * kPruneDay);
  rig.keep_only(5 * kPruneDay);
  CHECK(rig.rows("admissions") == 3);
  rig.keep_only(kPruneDay);
  CHECK(rig.rows("admissions") == 1);
  for (int run = 0; run < 3; ++run) rig.start("a");
  CHECK(rig.refusal("a")["code"] == "run_limit");
}

TEST_CASE("a version goes once it is old and nothing has it or names it") {
  PruneRig rig;
  for (const char* text : {"1", "2", "3", "4", "5", "2"}) {
    rig.declare("a", "", std::string("description: v") + text);
  }
  rig.declare("parent", "", "steps: [{parallel: [{flow: a@3}]}]");
  rig.advance(2 * kPruneDay);
  rig.run_version("a", 4);
  rig.keep_only(3 * kPruneDay);
  CHECK(rig.versions("a") == "12345");
  rig.keep_only(kPruneDay);
  CHECK(rig.versions("a") == "2345");
  rig.declare("parent", "");
  rig.advance(2 * kPruneDay);
  rig.keep_only(kPruneDay);
  CHECK(rig.versions("a") == "25");
  CHECK(rig.declare("a", "", "description: v1")["version"] == 6);
}

TEST_CASE("a version that comes into use during a prune is spared") {
  PruneRig rig;
  for (const char* text : {"1", "2", "3", "4"}) {
    rig.declare("a", "", std::string("description: v") + text);
  }
  const UnusedVersions unused = rig.commit(
      [](Transaction& tx) { return store::unused_versions(tx.db, {.until = tx.now.wall}); });
  REQUIRE(unused.keys.size() == 3);
  for (int run = 0; run < 100; ++run) rig.run_version("a", run < 99 ? 4 : 1);
  rig.declare("a", "", "description: v3");
  VersionSweep sweep;
  rig.most_rows_at_once(
      [&](Database& db) { return store::delete_next_version(db, unused, sweep); });
  CHECK(rig.versions("a") == "134");
}

TEST_CASE("each piece of a prune changes few rows, however many there are") {
  PruneRig rig;
  rig.declare("a", "");
  const RunId run = rig.start("steps: [{approval: {}}]");
  rig.commit([&](Transaction& tx) {
    for (int count = 0; count < 500; ++count) rig.create(tx, "a");
  });
  for (int count = 0; count < 200; ++count) {
    rig.signal("go", count % 2 == 0 ? run.text : std::to_string(count));
  }
  rig.cancel(run);
  rig.advance(kPruneDay);
  const auto stale = rig.commit([](Transaction& tx) {
    return store::stale_admissions(tx.db, {.until = tx.now.wall}, tx.now);
  });
  REQUIRE(stale.size() == 1);
  SignalKey last{};
  CHECK(rig.most_rows_at_once(
            [&](Database& db) { return store::delete_next_stale_signal(db, {}, last); }) == 1);
  CHECK(rig.most_rows_at_once(
            [&](Database& db) { return store::delete_some_admissions(db, stale[0]); }) < 100);
  CHECK(rig.most_rows_at_once(
            [](Database& db) { return store::delete_part_of_run(db, RunKey{1}); }) < 20);
  CHECK(rig.rows("admissions") == 2);
  CHECK(rig.rows("signals") == 0);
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
