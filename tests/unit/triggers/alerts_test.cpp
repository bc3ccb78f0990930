#include <doctest/doctest.h>

#include "tests/unit/triggers/trigger_rig.hpp"

namespace flow::test {
namespace {

using namespace std::chrono_literals;

/// The inputs of the runs that deliveries to "watch" have started, oldest first.
Json alerts_of(TriggerRig& rig) {
  Json alerts = Json::array();
  for (const Json& delivery : rig.deliveries()) {
    if (delivery["flow"] == "watch") alerts.push_back(rig.show({delivery["run_id"]})["input"]);
  }
  for (const Json& alert : alerts) {
    const auto keys = built_in_event_keys(json_as_text(alert["event"]));
    CHECK(alert.size() == keys.size());
    for (const std::string_view key : keys) CHECK(alert.contains(key));
  }
  return alerts;
}

TEST_CASE("a slot that fails or is missed sends an event, and apply has warned") {
  TriggerRig rig;
  rig.declare("watch", "{event: flow.trigger.failed}, {event: flow.trigger.missed}");
  const Json applied = rig.declare("job", "{cron: '@hourly', timezone: UTC}", "secrets: [TOKEN]");
  CHECK(dump_json(applied["notices"]).contains("flowctl secret set TOKEN"));
  rig.advance(1h);
  rig.start_daemon_after(150min);

  const Json alerts = alerts_of(rig);
  REQUIRE(alerts.size() == 2);
  CHECK(alerts[0]["event"] == "flow.trigger.failed");
  CHECK(json_as_text(alerts[0]["message"]).contains("TOKEN"));
  CHECK(alerts[1]["event"] == "flow.trigger.missed");
  CHECK(alerts[1]["scheduled_at"] == "2030-01-01T02:00:00.000Z");
}

TEST_CASE("a one-time schedule that cannot start says so once, and runs when it can") {
  TriggerRig rig;
  rig.declare("watch", "{event: flow.trigger.failed}");
  const char* once = "{name: t, at: '2030-01-01T02:01:00+02:00'}";
  rig.declare("job", once, "secrets: [KEY]\nsteps: [{run: x}]");
  rig.advance(1h);
  CHECK(alerts_of(rig).size() == 1);
  rig.declare("job", once, "steps: [{run: x}]");
  rig.advance(3min);
  CHECK(rig.trigger("t")["status"] == "done");
  CHECK(EngineRig::variable(rig.command(), "FLOW_SCHEDULED_AT") == "2030-01-01T02:01:00+02:00");
}

TEST_CASE("a wait sends its question, and the command that answers it") {
  TriggerRig rig;
  rig.declare("watch", "{event: flow.run.waiting}");
  const RunId run = rig.start(R"(steps:
  - approval: {message: 'Ship it?', inputs: {to: {required: true, enum: [eu, us], default: eu}}}
  - pause: {signal: done, inputs: {score: {type: integer, required: true}}})");
  rig.decide(run, true);
  const Json alerts = alerts_of(rig);
  REQUIRE(alerts.size() == 2);
  CHECK(alerts[0]["message"] == "Ship it?");
  CHECK(alerts[0]["command"] == "flowctl approve " + run.text + " --question q1");
  CHECK(alerts[1]["command"] ==
        "flowctl signal done --run " + run.text + R"( --payload '{"score": INTEGER}')");
}

TEST_CASE("a flow is overdue once for each stretch with no success") {
  TriggerRig rig;
  rig.declare("watch", "{event: flow.overdue}");
  const auto apply = [&] {
    rig.declare("job", "", "expect_success_seconds: 1d\nretry: {attempts: 1}\nsteps: [{run: x}]");
  };
  const auto run_after = [&](Duration time, int code) {
    rig.advance(time);
    rig.start("job");
    rig.end("", {.code = code});
  };
  apply();
  run_after(23h, 0);
  run_after(23h, 1);
  apply();
  CHECK(alerts_of(rig).empty());
  rig.advance(1h);
  CHECK(alerts_of(rig).at(0)["last_success_at"] == "2030-01-01T23:00:00.000Z");
  apply();
  rig.start_daemon_after(72h);
  run_after(72h, 0);
  CHECK(alerts_of(rig).size() == 1);
  run_after(25h, 0);
  CHECK(alerts_of(rig).size() == 2);
  rig.declare("job", "");
  rig.advance(72h);
  CHECK(alerts_of(rig).size() == 2);
}

TEST_CASE("subscribers that cannot start do not set each other off") {
  TriggerRig rig;
  for (const char* name : {"a", "b"}) {
    const Json applied =
        rig.declare(name, "{event: flow.trigger.failed}", "inputs: {run_id: {required: true}}");
    CHECK(dump_json(applied["notices"]).contains("required input 'run_id'"));
  }
  rig.declare("job", "{event: go}", "secrets: [TOKEN]");
  rig.send(R"({"type": "go"})");
  CHECK(rig.history() == "job:failed a:failed b:failed");
}

}  // namespace
}  // namespace flow::test
