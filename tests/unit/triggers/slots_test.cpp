#include <doctest/doctest.h>

#include "daemon/triggers/backfill.hpp"
#include "shared/flow/cron.hpp"
#include "tests/unit/triggers/trigger_rig.hpp"

namespace flow::test {
namespace {

using namespace std::chrono_literals;

std::string running_slot(TriggerRig& rig) {
  return EngineRig::variable(rig.command(), "FLOW_SCHEDULED_AT");
}

TEST_CASE("a late run, its child and its later attempts have the slot, in the schedule's zone") {
  TriggerRig rig;
  rig.apply("name: child\nsteps: [{run: [echo, '${{ run.scheduled_at }}', '${{ step.visit }}']}]");
  rig.declare("job", "{cron: '@daily', timezone: Asia/Tokyo, catch_up: latest}",
              "steps: [{flow: child}]");
  rig.start_daemon_after(20h);
  rig.end("", {.code = 1});
  rig.advance(30s);
  CHECK(running_slot(rig) == "2030-01-02T00:00:00+09:00");
  CHECK(rig.command().arguments == std::vector<std::string>{"echo", running_slot(rig), "1"});
}

TEST_CASE(
    "catch_up: all runs the latest 100 slots in order, within the limits and across a restart") {
  TriggerRig rig;
  rig.declare("job", "{name: t, cron: '@hourly', timezone: UTC, catch_up: all}", kOneAtATime);
  rig.start_daemon_after(102h + 30min);
  CHECK(rig.history() == "job:missed job:started");
  CHECK(rig.trigger("t")["behind_since"] == "2030-01-01T04:00:00.000Z");
  const Cron hourly("@hourly", "UTC");
  for (int hour = 3; hour <= 102; ++hour) {
    REQUIRE(running_slot(rig) == hourly.format(hourly.parse("2030-01-01") + hour * 1h));
    if (hour == 50) rig.start_daemon_after(1s);
    rig.end();
  }
  CHECK(rig.executor.running.empty());
  CHECK(rig.trigger("t")["behind_since"].is_null());
  CHECK(rig.trigger("t")["next_run_at"] == "2030-01-05T07:00:00.000Z");
}

TEST_CASE("a backfill keeps to one schedule's past slots, and starts none twice") {
  TriggerRig rig;
  rig.declare("job",
              "{name: a, cron: '@daily', timezone: Europe/Riga}, {name: b, cron: '@daily', "
              "timezone: Europe/Riga}",
              "steps: [{run: x}]");
  const auto schedule = [&](Transaction& tx, const std::optional<std::string>& name) {
    return find_schedule(tx.db, rig.org, find_flow(tx.db, {rig.org, "job"}), name);
  };
  const auto fill = [&](const std::optional<std::string>& name, const char* slot,
                        bool again = false) {
    return rig.commit([&](Transaction& tx) {
      return backfill_slot(tx, schedule(tx, name), slot, again).started;
    });
  };
  CHECK(fill("a", "2029-12-31"));
  CHECK_FALSE(fill("a", "2029-12-31", true));
  rig.end();
  CHECK_FALSE(fill("a", "2029-12-30T22:00:00Z"));
  CHECK(fill("a", "2029-12-31", true));
  CHECK(fill("b", "2029-12-31"));
  CHECK_THROWS_WITH(fill(std::nullopt, "2029-12-31"), doctest::Contains("--trigger: a, b"));
  for (const char* wrong : {"2029-12-31T01:00", "2030-01-02", "2029-02-30", "yesterday"})
    CHECK_THROWS_AS(fill("a", wrong), Error);

  const auto slots = [&](const char* from, const char* to) {
    return rig.commit([&](Transaction& tx) {
      return list_slots(tx.db, schedule(tx, "a"), from, to, tx.now.wall).slots;
    });
  };
  CHECK(slots("2029-10-28", "2029-10-30").back().scheduled_at == "2029-10-29T00:00:00+02:00");
  CHECK(slots("2029-12-31", "2031-01-01").size() == 2);
  CHECK_THROWS_WITH(slots("1990-01-01", "2030-01-01"), doctest::Contains("at most 10000"));
}

}  // namespace
}  // namespace flow::test
