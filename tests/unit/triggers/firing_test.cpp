#include "daemon/triggers/kinds/webhook.hpp"
#include "tests/unit/triggers/trigger_rig.hpp"

namespace flow::test {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;
using std::chrono::seconds;

constexpr const char* kEveryMinute = "{name: t, cron: '* * * * *', timezone: UTC}";
constexpr const char* kHourly = "{name: t, cron: '@hourly', timezone: UTC}";

TEST_CASE("a schedule fires at its slot, and the engine has no alarm before it") {
  TriggerRig rig;
  rig.declare("a", "{name: t, cron: '30 2 * * *', timezone: Europe/Riga, input: {n: 1}}");
  CHECK(rig.engine().alarms().wall == parse_time("2030-01-01T00:30:00Z"));
  CHECK_FALSE(rig.engine().alarms().uptime);
  rig.advance(minutes(31));
  const Json trigger = rig.trigger("t");
  CHECK(trigger["last_run_at"] == "2030-01-01T00:30:00.000Z");
  CHECK(trigger["next_run_at"] == "2030-01-02T00:30:00.000Z");
  const Json run = rig.show({trigger["last_run_id"]});
  CHECK(run["trigger"] == "schedule");
  CHECK(run["input"] == Json{{"n", 1}});
}

TEST_CASE("more schedules than one batch holds all fire at their slot") {
  TriggerRig rig;
  std::string triggers;
  for (int i = 0; i < 40; ++i) triggers += "{name: t" + std::to_string(i) + ", cron: '* * * * *'},";
  rig.declare("a", triggers);
  rig.advance(minutes(1));
  CHECK(rig.deliveries().size() == 40);
}

TEST_CASE("a refused slot is skipped, and last_run_at stays") {
  TriggerRig rig;
  rig.declare("a", kEveryMinute, kOneAtATime);
  rig.advance(seconds(150));
  CHECK(rig.history() == "a:started a:refused");
  CHECK(rig.deliveries()[1]["status"] == 429);
  CHECK(rig.trigger("t")["last_run_at"] == "2030-01-01T00:01:00.000Z");
  CHECK(rig.trigger("t")["next_run_at"] == "2030-01-01T00:03:00.000Z");
}

TEST_CASE("waking from 8 hours of sleep fires once") {
  TriggerRig rig;
  rig.declare("a", kEveryMinute);
  rig.clock.pass(hours(8) + seconds(20));
  rig.settle();
  CHECK(rig.history() == "a:missed a:started");
  CHECK(rig.trigger("t")["next_run_at"] == "2030-01-01T08:01:00.000Z");
}

TEST_CASE("slots missed while down are skipped, but for the latest with catch_up") {
  TriggerRig rig;
  rig.declare("a", kEveryMinute);
  rig.declare("b", "{name: u, cron: '5,10 * * * *', timezone: UTC, catch_up: latest}");
  rig.start_daemon_after(days(400) + seconds(30));
  CHECK(rig.history() == "a:missed b:missed b:started");
  CHECK(rig.deliveries()[2]["scheduled_at"] == "2031-02-04T23:10:00.000Z");
}

TEST_CASE("a restart across a slot neither loses nor repeats it") {
  TriggerRig rig;
  rig.declare("a", kEveryMinute);
  rig.start_daemon_after(seconds(61));
  rig.start_daemon_after(Duration(10));
  CHECK(rig.history() == "a:started");
}

TEST_CASE("no slot fires twice after the clock steps back, even through a pause") {
  TriggerRig rig;
  rig.declare("a", kHourly);
  rig.advance(minutes(70));
  rig.clock.wall_time -= hours(1);
  rig.change("t", [](Transaction& tx, Trigger& found) { pause_trigger(tx, found.row); });
  rig.change("t", resume_trigger);
  rig.advance(minutes(100));
  CHECK(rig.history() == "a:started");
  rig.advance(minutes(10));
  CHECK(rig.history() == "a:started a:started");
}

TEST_CASE("a clock that was a year ahead does not silence a schedule") {
  TriggerRig rig;
  rig.declare("a", kHourly);
  rig.clock.wall_time -= days(365);
  rig.declare("other", "");  // The engine sees the step at its next work.
  rig.advance(seconds(1));
  CHECK(rig.trigger("t")["next_run_at"] == "2029-01-01T01:00:00.000Z");
}

TEST_CASE("a paused schedule keeps no alarm, and resumes from the next slot") {
  TriggerRig rig;
  rig.declare("a", kHourly);
  rig.change("t", [](Transaction& tx, Trigger& found) { pause_trigger(tx, found.row); });
  CHECK_FALSE(rig.engine().alarms().wall);
  rig.advance(minutes(150));
  rig.change("t", resume_trigger);
  CHECK(rig.history().empty());
  CHECK(rig.trigger("t")["next_run_at"] == "2030-01-01T03:00:00.000Z");
}

TEST_CASE("a one-time schedule is late if need be, and tried until it runs once") {
  TriggerRig rig;
  const char* once = "{name: t, at: '2030-01-01T00:01:00Z'}";
  rig.declare("a", once, kOneAtATime);
  rig.start("a");
  rig.start_daemon_after(minutes(2));
  CHECK(rig.trigger("t")["next_run_at"] == "2030-01-01T00:05:00.000Z");
  rig.advance(minutes(4));
  rig.end();
  SUBCASE("by itself") { rig.advance(minutes(2)); }
  SUBCASE("by a replay") { rig.replay(1); }
  rig.end();
  rig.declare("a", once, kOneAtATime);
  rig.advance(hours(1));
  CHECK(rig.history() == "a:refused a:started");
  CHECK(rig.trigger("t")["status"] == "done");
}

TEST_CASE("apply reconciles by name, and spares added triggers") {
  TriggerRig rig;
  const Json first = rig.declare("a", "{name: h, webhook: github}, {name: t, cron: '@daily'}");
  CHECK(first["triggers"][0].contains("secret"));
  CHECK(first["notices"].size() == 2);
  rig.commit([](Transaction& tx) {
    add_trigger(tx, "default", find_flow(tx.db, {"default", "a"}), {{"name", "x"}, {"event", "e"}});
  });
  const Json second = rig.declare("a", "{name: h, webhook: github, events: [push]}");
  CHECK(second["triggers"][0]["id"] == first["triggers"][0]["id"]);
  CHECK_FALSE(second["triggers"][0].contains("secret"));
  CHECK(second["notices"].empty());
  CHECK_THROWS_AS(rig.trigger("t"), Error);
  CHECK(rig.trigger("x")["status"] == "active");
  rig.declare("a", "{name: h, event: e}");
  CHECK_FALSE(rig.trigger("h").contains("path"));
  rig.commit([](Transaction& tx) { delete_flow(tx, find_flow(tx.db, {"default", "a"})); });
  CHECK_THROWS_AS(rig.trigger("x"), Error);
}

TEST_CASE("input that could never start the flow is refused at once") {
  TriggerRig rig;
  const char* inputs = "inputs: {n: {type: integer, required: true}}";
  CHECK_THROWS_AS(rig.declare("a", kHourly, inputs), Error);
  CHECK_THROWS_AS(rig.declare("a", "{name: t, event: e, input: {m: 1}}", inputs), Error);
  rig.declare("a", "{name: t, event: e}", inputs);
  const Receipt receipt = rig.send(R"({"type": "e"})");
  CHECK_FALSE(receipt.refusal());
  CHECK(receipt.to_json()["errors"][0]["status"] == 400);
}

TEST_CASE("a payload is matched, may hold more, and cannot override the trigger's input") {
  TriggerRig rig;
  rig.declare("a", "{name: t, event: e, match: {k: yes}, input: {n: 1}}",
              "inputs: {n: {type: integer}}");
  CHECK_FALSE(rig.send(R"({"type": "e", "payload": {"k": "no"}})").matched);
  const Json receipt = rig.send(R"({"type": "e", "payload": {"k": "yes", "n": 2}})").to_json();
  CHECK(rig.show({receipt["run_ids"][0]})["input"] == Json{{"k", "yes"}, {"n", 1}});
  CHECK(rig.history() == "a:ignored a:started");
  rig.org = "other";
  CHECK_FALSE(rig.send(R"({"type": "e", "payload": {"k": "yes"}})").matched);
}

TEST_CASE("a resend fires only the refused, and an accepted id lasts 7 days") {
  TriggerRig rig;
  const char* event = R"({"type": "e", "id": "1"})";
  rig.declare("a", "{name: t, event: e}");
  rig.declare("b", "{name: u, event: e}", kOneAtATime);
  rig.start("b");
  CHECK(rig.send(event).refusal().has_value());
  rig.end();
  SUBCASE("resent") {}
  SUBCASE("replayed, then resent") { rig.replay(2); }
  CHECK_FALSE(rig.send(event).refusal());
  rig.end();
  rig.start_daemon_after(days(7));
  CHECK(rig.send(event).duplicate);
  CHECK(rig.history() == "a:started b:refused b:started");
  rig.advance(seconds(1));
  CHECK(rig.send(event).firings.size() == 2);
}

TEST_CASE("an unmatched event can be replayed to a later subscriber") {
  TriggerRig rig;
  rig.send(R"({"type": "e", "payload": {"n": 1}})");
  CHECK_THROWS_AS(rig.replay(1), Error);
  rig.declare("a", "{name: t, event: e}");
  CHECK(rig.show(rig.replay(1).delivery.run_id.value_or(RunId{}))["input"]["n"] == 1);
  CHECK(rig.history() == ":unmatched a:started");
}

TEST_CASE("a failure reaches other flows, but not its own or its parent's") {
  TriggerRig rig;
  const std::string failing = "retry: {attempts: 1}\nsteps: [{name: s, run: x}]";
  rig.declare("child", "{name: t, event: flow.run.failed, match: {flow: child}}", failing);
  rig.declare("parent", "{name: u, event: flow.run.failed}", "steps: [{name: c, flow: child}]");
  rig.declare("dog", "{name: v, event: flow.run.failed, match: {parent_id: null}}");
  const RunId run = rig.start("parent");
  rig.end("s", {.code = 1});
  CHECK(rig.history() == "dog:started");
  const Json input = rig.show({rig.trigger("v")["last_run_id"]})["input"];
  CHECK(input["run_id"] == run.text);
  CHECK(input["flow"] == "parent");
  CHECK(input["step"] == "c");
  CHECK(input["error_type"] == rig.show(run)["error"]["type"]);
}

TEST_CASE("two flows that wake each other stop at depth 8") {
  TriggerRig rig;
  rig.declare("a", "{name: t, event: flow.run.succeeded}");
  rig.declare("b", "{name: u, event: flow.run.succeeded}");
  rig.start("a");
  rig.advance(seconds(1));
  const Json deliveries = rig.deliveries();
  REQUIRE(deliveries.size() == 9);
  CHECK(deliveries[7]["outcome"] == "started");
  CHECK(deliveries[8]["outcome"] == "ignored");
}

TEST_CASE("a refused built-in event is owed across restarts, and breeds no refusals") {
  TriggerRig rig;
  const char* cooling = "run_limits: {cooldown_seconds: 10m}";
  rig.declare("a", "{name: t, event: e}", cooling);
  rig.declare("b", "{name: u, event: flow.trigger.refused}", cooling);
  rig.declare("c", "{name: v, event: flow.trigger.refused}", cooling);
  for (const char* name : {"a", "b", "c"}) rig.start(name);
  rig.send(R"({"type": "e"})");
  rig.start_daemon_after(seconds(1));
  rig.advance(minutes(11));
  CHECK(rig.history() == "a:refused b:refused c:refused");
  rig.advance(hours(1));
  CHECK(rig.history() == "a:refused b:refused c:refused b:started c:started");
  CHECK_FALSE(rig.engine().alarms().wall);
}

TEST_CASE("the secret before a rotation lasts 24 hours") {
  TriggerRig rig;
  rig.declare("a", "{name: h, webhook: github}");
  const Vault& vault = rig.engine().vault();
  rig.change("h", [&](Transaction& tx, Trigger& hook) {
    hook.row.secret = vault.seal("whsec_YSBrZXkgZm9yIHRoZSB0ZXN0cywgMzMgYnl0ZXMuLi4u");
    store::update_trigger(tx.db, hook.row);
  });
  const TriggerRecord hook = rig.change("h", rotate_hook_secret).row;
  const SignedMessage message{
      [](std::string_view) {
        return "sha256=95a8dd7d09eafc18c4524f2dcea5f09184ada8e3f1bf844f71673755b52ccb39";
      },
      "{\"city\": \"Rīga ✓\"}\r\n"};
  const WallTime end = rig.clock.wall_time + hours(24);
  CHECK(authenticate_hook(hook, vault, message, end - seconds(1)).id.hook == hook.id);
  CHECK_THROWS_AS(authenticate_hook(hook, vault, message, end), Error);
}

TEST_CASE("a one-time trigger whose waiting request fails at its turn is tried again") {
  TriggerRig rig;
  const char* once = "{name: t, at: '2030-01-01T00:01:00Z'}";
  const std::string queued =
      "run_limits: {max_concurrent_runs: 1, on_limit: queue}\nsteps: [{run: x}]";
  rig.declare("a", once, queued);
  rig.start("a");
  rig.advance(minutes(1));
  rig.declare("a", once, "secrets: [KEY]\n" + queued);
  rig.end();
  CHECK(rig.history() == "a:failed");
  rig.declare("a", once, queued);
  rig.advance(minutes(3));
  CHECK(rig.history() == "a:failed a:started");
}

}  // namespace
}  // namespace flow::test
