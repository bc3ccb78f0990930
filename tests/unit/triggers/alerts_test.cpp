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
