#include "daemon/engine/admission/drain.hpp"

#include "tests/unit/triggers/trigger_rig.hpp"

namespace flow::test {
namespace {

using namespace std::chrono_literals;

struct DrainRig : TriggerRig {
  DrainRecord of_flow(Transaction& tx, const std::string& name) {
    return {.org = org, .flow = find_flow(tx.db, {org, name}).key, .flow_name = name};
  }
  void drain(const std::string& name) {
    commit([&](Transaction& tx) { begin_drain(tx, of_flow(tx, name), org); });
  }
  void resume(const std::string& name) {
    commit([&](Transaction& tx) { end_drain(tx, of_flow(tx, name), org); });
  }
};

TEST_CASE("a drain holds its flow's queue, cancels nothing, and spares other flows") {
  DrainRig rig;
  rig.declare("job", "",
              "run_limits: {max_concurrent_runs: 1, on_limit: latest}\nsteps: [{run: x}]");
  rig.declare("other", "");
  rig.start("job");
  const RunId queued = rig.start("job");
  rig.drain("job");
  CHECK(rig.refusal("job")["limit"] == "drain");
  CHECK(rig.refusal("other").is_null());
  rig.end();
  rig.start_daemon_after(1h);
  CHECK(rig.status(queued) == "QUEUED");
  rig.resume("job");
  CHECK(rig.status(queued) == "RUNNING");
}

TEST_CASE("catch_up: all runs the slots of a drain as soon as it ends") {
  DrainRig rig;
  rig.declare("job", "{cron: '@hourly', timezone: UTC, catch_up: all}");
  rig.drain("job");
  rig.advance(2h + 1min);
  CHECK(rig.history().empty());
  rig.resume("job");
  rig.advance(1ms);
  CHECK(rig.history() == "job:started job:started");
}

}  // namespace
}  // namespace flow::test
