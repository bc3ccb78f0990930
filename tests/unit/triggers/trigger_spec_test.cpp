#include <doctest/doctest.h>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/trigger.hpp"

namespace flow {
namespace {

std::string offending_key(const char* trigger) {
  try {
    parse_trigger(Json::parse(trigger));
  } catch (const Error& error) {
    return error.details().at("key");
  }
  return "none";
}

bool payload_matches(const char* match, const char* payload) {
  return trigger_matches(parse_trigger({{"event", "e"}, {"match", Json::parse(match)}}),
                         Json::parse(payload));
}

TEST_CASE("a bad trigger names its key") {
  CHECK(offending_key(R"({"cron": "@daily", "timezone": "UTC", "catch_up": "latest"})") == "none");
  CHECK(offending_key(R"([])").empty());
  CHECK(offending_key(R"({"name": "x"})").empty());
  CHECK(offending_key(R"({"cron": "@daily", "event": "e"})") == "event");
  CHECK(offending_key(R"({"cron": "@daily", "timzone": "UTC"})") == "timzone");
  CHECK(offending_key(R"({"cron": "@daily", "timezone": "Nowhere"})") == "timezone");
  CHECK(offending_key(R"({"cron": "@daily", "catch_up": true})") == "catch_up");
  CHECK(offending_key(R"({"cron": "@daily", "match": {}})") == "match");
  CHECK(offending_key(R"({"cron": 5})") == "cron");
  CHECK(offending_key(R"({"at": "tomorrow"})") == "at");
  CHECK(offending_key(R"({"event": "order.*"})") == "event");
  CHECK(offending_key(R"({"event": "flow.run.fialed"})") == "event");
  CHECK(offending_key(R"({"event": "e", "match": {"a": {"b": 1}}})") == "match");
  CHECK(offending_key(R"({"event": "e", "input": []})") == "input");
  CHECK(offending_key(R"({"event": "e", "name": "a b"})") == "name");
  CHECK(offending_key(R"({"webhook": "stripe"})") == "webhook");
  CHECK(offending_key(R"({"webhook": "standard", "events": ["push"]})") == "events");
}

TEST_CASE("subscribing to sapiom.* names the built-in events") {
  CHECK_THROWS_WITH(parse_trigger({{"event", "sapiom.run.failed"}}),
                    doctest::Contains("flow.run.failed, flow.run.succeeded"));
}

TEST_CASE("match wants every path, and any value of a list") {
  CHECK(payload_matches(R"({"a.b": 1, "c": "x"})", R"({"a": {"b": 1}, "c": "x", "d": 0})"));
  CHECK_FALSE(payload_matches(R"({"a.b": 1, "c": "x"})", R"({"a": {"b": 1}, "c": "y"})"));
  CHECK(payload_matches(R"({"a.1.b": ["x", "y"]})", R"({"a": [0, {"b": "y"}]})"));
  CHECK(payload_matches(R"({"n": "7", "ok": true})", R"({"n": 7, "ok": "true"})"));
  CHECK(payload_matches(R"({"a.b": null})", R"({"a": 3})"));
  CHECK_FALSE(payload_matches(R"({"a": ""})", "{}"));
  CHECK_FALSE(payload_matches(R"({"a": "[]"})", R"({"a": []})"));
}

TEST_CASE("only a schedule with no zone takes that of TZ") {
  const auto adopted = [](Json trigger, std::string_view tz) {
    adopt_time_zone(trigger, tz);
    return parse_trigger(trigger).timezone;
  };
  CHECK(adopted({{"cron", "@daily"}}, "JST-9") == "+09:00");
  CHECK(adopted({{"cron", "@daily"}}, "").empty());
  CHECK_THROWS_AS(adopted({{"cron", "@daily"}}, "Mars/Base"), Error);
  CHECK(adopted({{"cron", "@daily"}, {"timezone", "UTC"}}, "Mars/Base") == "UTC");
  CHECK(adopted({{"event", "e"}}, "Mars/Base").empty());
}

}  // namespace
}  // namespace flow
