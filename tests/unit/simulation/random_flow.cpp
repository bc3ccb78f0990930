#include "tests/unit/simulation/random_flow.hpp"

#include "shared/base/json.hpp"

namespace flow::test {
namespace {

class FlowInventor {
 public:
  FlowInventor(Dice& dice, Plans& plans, int number)
      : dice_(dice), plans_(plans), number_(number) {}

  FlowPlan invent(WallTime now) {
    Json flow{{"name", "f" + std::to_string(number_)},
              {"description", std::to_string(plans_.flows.size())},
              {"inputs", {{"target", {{"type", "string"}, {"default", "a"}}}}}};
    flow["run_limits"] = limits();
    flow["sandbox_lifetime_seconds"] = dice_.one_of({0, 20, 100, 14400});
    flow["retry"] = {{"attempts", attempts_}, {"backoff_seconds", {dice_.one_of({0, 2, 900})}}};
    flow["triggers"] = triggers(now);
    for (int count = dice_.between(1, 3); count > 0; --count) flow["steps"].push_back(step(0));
    add_loop(flow["steps"]);
    in_finally_ = plan_.has_finally = dice_.percent(30);
    if (in_finally_) flow["finally"].push_back(step(1));
    plan_.text = dump_json(flow);
    return plan_;
  }

 private:
  int seconds(Duration& noted, std::initializer_list<int> choices) {
    const int chosen = dice_.one_of(choices);
    noted = std::chrono::seconds(chosen);
    return chosen;
  }

  Json limits() {
    Json limits;
    limits["max_concurrent_runs"] = plan_.max_concurrent = dice_.one_of({0, 1, 1, 2, 3});
    limits["max_runs_per_window"] = plan_.max_in_window = dice_.one_of({0, 0, 1, 2, 4});
    limits["window_seconds"] = seconds(plan_.window, {10, 60, 600});
    limits["cooldown_seconds"] = seconds(plan_.cooldown, {0, 0, 0, 1, 30});
    plan_.split_by_target = dice_.percent(25);
    if (plan_.split_by_target) limits["key"] = "${{ input.target }}";
    if (plan_.has_limits() && dice_.percent(55))
      plan_.policy = dice_.one_of({"queue", "latest", "cancel_older"});
    limits["on_limit"] = plan_.policy;
    return limits;
  }

  Json triggers(WallTime now) {
    Json all = Json::array();
    const auto add = [&](int chance, const char* name, const char* kind, const std::string& value) {
      if (!dice_.percent(chance)) return;
      all.push_back({{"name", name}, {kind, value}, {"input", {{"target", "b"}}}});
      if (all.back().contains("cron")) all.back()["timezone"] = "UTC";
    };
    add(25, "often", "cron", "*/10 * * * *");
    add(25, "once", "at", format_time(now + std::chrono::seconds(dice_.between(1, 200))));
    add(50, "told", "event", "ping");
    if (!all.empty() && all.back().contains("event") && dice_.percent(40))
      all.back()["debounce_seconds"] = format_duration(kSimulatedDebounce);
    add(50, "posted", "webhook", "standard");
    // Only the last flow has no children, so this chain of events cannot multiply.
    if (number_ == kSimulatedFlows - 1) add(30, "alarm", "event", "flow.run.failed");
    return all;
  }

  Json step(int depth) {
    const std::string name = "s" + std::to_string(plans_.steps.size());
    StepPlan& plan = plans_.steps[name] = {.attempts = attempts_, .in_finally = in_finally_};
    Json step{{"name", name}};
    add_action(step, plan, depth);
    if (dice_.percent(15)) step["if"] = "true";
    step["continue_on_error"] = plan.may_fail = dice_.percent(20);
    if (depth < 2 && dice_.percent(15)) {
      step["for_each"] = std::vector<int>(dice_.between(1, 3));
      step["max_parallel"] = plan.items_at_once = dice_.between(1, 2);
      step["fail_fast"] = dice_.percent(30);
      plan.members_at_once = 0;
    }
    return step;
  }

  void add_action(Json& step, StepPlan& plan, int depth) {
    const int roll = dice_.below(100);
    if (roll < 18 && depth < 2) {
      add_members(step, plan, depth);
    } else if (roll < 30 && number_ + 1 < kSimulatedFlows) {
      step["flow"] = "f" + std::to_string(dice_.between(number_ + 1, kSimulatedFlows - 1));
      step["retry"]["attempts"] = plan.attempts = dice_.between(1, 2);
      step["timeout_seconds"] = dice_.one_of({0, 0, 15});
    } else if (roll >= 92) {
      step["approval"] = {{"message", "?"}, {"timeout_seconds", seconds(plan.wait, {0, 5, 60})}};
    } else if (roll >= 82) {
      step["pause"] = {{"signal", "go"}, {"timeout_seconds", seconds(plan.wait, {0, 5, 60})}};
      if (dice_.percent(50)) step["pause"]["correlation"] = "all";
    } else if (roll >= 74) {
      step["sleep_seconds"] = seconds(plan.wait, {0, 1, 40});
    } else {
      step["run"] = "true";
      plan.pooled = dice_.percent(35);
      if (plan.pooled) step["pool"] = "db";
      step["timeout_seconds"] = dice_.one_of({0, 10, 20});
      if (dice_.percent(30)) step["retry"]["attempts"] = plan.attempts = dice_.between(1, 3);
    }
  }

  void add_members(Json& group, StepPlan& plan, int depth) {
    Json& members = group["parallel"];
    for (int count = dice_.between(2, 3); count > 0; --count) {
      Json member = step(depth + 1);
      if (!members.empty() && dice_.percent(30)) {
        const std::string needed = members[dice_.below(members.size())]["name"];
        member["needs"] = Json::array({needed});
        plans_.steps.at(member["name"]).needs = needed;
      }
      members.push_back(std::move(member));
    }
    plan.members_at_once = dice_.between(0, 2);
    if (plan.members_at_once > 0) group["max_parallel"] = plan.members_at_once;
    group["fail_fast"] = dice_.percent(30);
  }

  void add_loop(Json& steps) {
    Json& from = steps[dice_.below(steps.size())];
    if (!from.contains("run") || from.contains("for_each")) return;
    const std::string target = steps[dice_.below(steps.size())]["name"];
    from["next"] = Json::array({target});
    plans_.steps.at(from["name"]).next = target;
  }

  Dice& dice_;
  Plans& plans_;
  int number_;
  int attempts_ = dice_.between(1, 3);
  bool in_finally_ = false;
  FlowPlan plan_;
};

}  // namespace

std::string invent_flow(Dice& dice, Plans& plans, int number, WallTime now) {
  return plans.flows.emplace_back(FlowInventor(dice, plans, number).invent(now)).text;
}

}  // namespace flow::test
