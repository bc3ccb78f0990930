#include <doctest/doctest.h>

#include "cli/attach/live_steps.hpp"
#include "cli/render/ci.hpp"
#include "cli/render/describe.hpp"
#include "cli/render/timeline.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

WallTime view_time(int second) {
  return parse_time("2027-01-04T00:00:00Z") + std::chrono::seconds(second);
}

Json view_step(int id, const char* name, const char* status, int from, int to) {
  return {{"id", id},
          {"run_id", "r1"},
          {"name", name},
          {"status", status},
          {"started_at", format_time(view_time(from))},
          {"finished_at", to < 0 ? Json() : Json(format_time(view_time(to)))}};
}

template <typename View>
View view_from(const Json& json) {
  return RawJson::of(json).as<View>();
}

}  // namespace

TEST_CASE("the timeline nests groups and children, and places each step in time") {
  Json run{{"started_at", format_time(view_time(0))}};
  run["steps"] = {view_step(1, "build", "SUCCEEDED", 0, 5),
                  view_step(2, "ship", "RUNNING", 5, -1),
                  view_step(3, "eu", "RUNNING", 5, -1),
                  {{"name", "last"}, {"status", "PENDING"}}};
  run["steps"][2].update({{"parent", 2}, {"child_run_id", "r2"}});
  const auto fetch = [](const std::string& id) {
    Json step = view_step(1, "ask", "WAITING_APPROVAL", 8, -1);
    step.update({{"run_id", id}, {"waiting", {{"message", "Go?"}, {"question", "q7"}}}});
    return view_from<RunView>({{"steps", Json::array({step})}});
  };
  CHECK(render_timeline(view_from<RunView>(run), fetch, {.width = 53}, "flowctl", view_time(10)) ==
        "STEP     STATUS            TIME  TIMELINE\n"
        "build    SUCCEEDED         5.0s  ━━━━━━······\n"
        "ship     RUNNING           5.0s  ······━━━━━━\n"
        "└ eu     RUNNING           5.0s  ······━━━━━━  run r2\n"
        "  └ ask  WAITING_APPROVAL  2.0s  ·········━━━\n"
        "last     PENDING           -\n"
        "\n"
        "eu/ask: waits for approval: Go?\n"
        "    flowctl approve r2 --question q7\n"
        "    flowctl reject r2 --question q7\n");
}

TEST_CASE("the live area counts items and counts down, within the terminal") {
  LiveSteps live;
  Json each = view_step(1, "each", "RUNNING", 0, -1);
  each["progress"] = {{"done", 3}, {"total", 8}};
  Json flaky = view_step(2, "flaky", "RETRYING", 0, -1);
  flaky.update({{"next_attempt_at", format_time(view_time(32))},
                {"max_attempts", 3},
                {"attempts", Json::array({{{"number", 1}}})}});
  live.update("each", view_from<StepView>(each));
  live.update("flaky", view_from<StepView>(flaky));
  using Lines = std::vector<std::string>;
  CHECK(live.lines({.width = 80, .height = 24}, view_time(2)) ==
        Lines{"⠋ each  3/8  2.0s", "… flaky  attempt 2 of 3 in 30s"});
  CHECK(live.lines({.width = 16, .height = 24}, view_time(2)).back() == "… flaky  attem…");
  CHECK(live.lines({.width = 80, .height = 2}, view_time(2)) == Lines{"  and 2 more"});
  each["status"] = "SUCCEEDED";
  live.update("each", view_from<StepView>(each));
  CHECK_FALSE(live.busy());
}

TEST_CASE("the command that resumes a pause is exact") {
  Json step = view_step(1, "wait", "PAUSED", 0, -1);
  step["waiting"] = {{"signal", "done"}, {"correlation", "r1"}};
  CHECK(resume_commands(view_from<StepView>(step), "flowctl").at(0) ==
        "flowctl signal done --run r1");
  step["waiting"]["correlation"] = "job 7";
  CHECK(resume_commands(view_from<StepView>(step), "flowctl").at(0) ==
        "flowctl signal done --correlation 'job 7'");
}

TEST_CASE("limits read as a phrase") {
  CHECK(describe_limits({.max_concurrent_runs = 0, .window_seconds = 3600}) == "none");
  CHECK(describe_limits({.max_concurrent_runs = 2,
                         .max_runs_per_window = 20,
                         .window_seconds = 3600,
                         .cooldown_seconds = 0.5}) == "2 at once, 20 per 1h, 500ms apart");
}

TEST_CASE("text in a CI annotation stays text") {
  CHECK(CiLog(CiLog::Service::kGitHub).error("a, b: c", "100%\r\n::warning::x", "") ==
        "::error title=a%2C b%3A c::100%25%0A::warning::x");
  CHECK(CiLog(CiLog::Service::kGitLab).error("a", "\033[0Ksection_end\r\nb", "") ==
        "\033[31;1mERROR: a: [0Ksection_end b\033[0m");
  CHECK(CiLog(CiLog::Service::kNone).error("a", "b", "").empty());
}

}  // namespace flow
