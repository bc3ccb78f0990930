#include "daemon/tester/judge.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "daemon/engine/failure.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/tester/history.hpp"
#include "shared/testing/test_file.hpp"

namespace flow {
namespace {

/// `got` without the keys that `expected` leaves out, at any depth. An absent key is null.
Json parts_named_by(const Json& expected, const Json& got) {
  Json parts = got;
  if (expected.is_object() && got.is_object() && !expected.empty()) {
    parts = Json::object();
    for (const auto& [key, value] : expected.items()) {
      parts[key] = parts_named_by(value, member(got, key));
    }
  } else if (expected.is_array() && got.is_array()) {
    for (std::size_t at = 0; at < std::min(expected.size(), got.size()); ++at) {
      parts[at] = parts_named_by(expected[at], got[at]);
    }
  }
  return parts;
}

bool error_fits(const Json& expected, const Failure& error) {
  if (!error) return false;
  if (expected.is_string()) {
    return expected == error.type || error.message.contains(expected.get<std::string>());
  }
  return expected.value("type", error.type) == error.type &&
         expected.value("step", error.step) == error.step &&
         error.message.contains(expected.value("message", ""));
}

std::string describe_test_error(const Failure& error) {
  if (!error) return "no error";
  const std::string where = error.step.empty() ? "" : fmt::format(" in '{}'", error.step);
  return fmt::format("{}{}: {}", error.type, where, error.message);
}

std::string bracketed(const auto& words) { return fmt::format("[{}]", fmt::join(words, ", ")); }

class CaseJudge {
 public:
  CaseJudge(const TestCase& test, const CaseHistory& history)
      : test_(test), expect_(test.expect), history_(history), first_(history.starts.front()) {}

  std::vector<TestFailure> judge() {
    failures_ = history_.faults;
    if (failures_.empty()) check_waits();
    // All else would only follow from these.
    if (!failures_.empty()) return std::move(failures_);
    check_admissions();
    check_ending();
    check_item_numbers();
    if (expect_.ran) check_ran(*expect_.ran);
    for (const std::string& step : expect_.skipped) {
      compare(fmt::format("skipped: {}", step), "it does not run",
              has_run(step) ? "it ran" : "it does not run");
    }
    for (const auto& [step, count] : expect_.attempts) check_attempts(step, count);
    for (const ExpectedGift& gift : expect_.gifts) check_gift(gift);
    if (expect_.output) compare_data("output", *expect_.output, first_.output);
    if (expect_.elapsed) compare("elapsed", format_duration(*expect_.elapsed), elapsed());
    return std::move(failures_);
  }

 private:
  void compare(std::string what, std::string expected, std::string got) {
    if (expected != got)
      failures_.push_back({std::move(what), std::move(expected), std::move(got)});
  }

  void compare_data(std::string what, const Json& expected, const Json& got) {
    const Json parts = parts_named_by(expected, got);
    if (parts != expected) compare(std::move(what), dump_json(expected), dump_json(parts));
  }

  [[nodiscard]] auto steps_named(const std::string& written) const {
    return first_.steps | std::views::filter([&written](const StepHistory& step) {
             return path_matches(written, step.path);
           });
  }

  [[nodiscard]] bool has_run(const std::string& written) const {
    return std::ranges::any_of(steps_named(written), &StepHistory::ran);
  }

  [[nodiscard]] std::string elapsed() const {
    if (!first_.run || !first_.run->finished_at) return "no run";
    return format_duration(*first_.run->finished_at - first_.run->created_at);
  }

  /// A forgotten mock must not pass for the failure that a case expects of another step.
  void check_waits() {
    std::set<std::string> named;
    for (const StartHistory& start : history_.starts) {
      for (const StepHistory& step : start.steps) {
        const bool waits = step.row.phase == Phase::kApproval || step.row.phase == Phase::kPaused;
        const bool gave_up = step.row.error.type == failure::kPauseTimeout && !expect_.error &&
                             step.row.members == 0 && !history_.answered.contains(step.row.key);
        const std::string name = without_item_numbers(step.path);
        if ((!waits && !gave_up) || !named.insert(name).second) continue;
        failures_.push_back(
            {fmt::format("Nothing answers '{}': mock it with {}{}", step.path,
                         step.row.kind == "approval" ? "{approve: true}" : "{signal: true}",
                         gave_up ? ", or expect error: PauseTimeoutError" : "")});
      }
    }
  }

  void check_admissions() {
    if (!expect_.admitted) return;
    const auto admitted = [](const StartHistory& start) { return start.run.has_value(); };
    compare("admitted", bracketed(*expect_.admitted),
            bracketed(history_.starts | std::views::transform(admitted)));
  }

  void check_ending() {
    const Failure& error = first_.run ? first_.run->error : first_.refusal;
    if (expect_.error && !error_fits(*expect_.error, error)) {
      failures_.push_back({"error", json_as_text(*expect_.error), describe_test_error(error)});
    }
    if (!expect_.status && (expect_.error || expect_.admitted)) return;
    const std::string expected(name_of(expect_.status.value_or(Status::kSucceeded)));
    const std::string got(first_.run ? name_of(first_.run->status) : "no run");
    if (got == expected) return;
    compare("status", expected, error ? got + ", with " + describe_test_error(error) : got);
  }

  /// Only a run can tell how many items there are.
  void check_item_numbers() {
    std::vector<std::string> written(std::from_range, std::views::keys(test_.mocks));
    written.append_range(test_.real);
    written.append_range(expect_.skipped);
    written.append_range(std::views::keys(expect_.attempts));
    const auto was_made = [](const StepHistory& /*step*/) { return true; };
    for (const std::string& name : written) {
      const std::size_t end = name.rfind(']');
      if (end == std::string::npos) continue;
      const std::string item = name.substr(0, end + 1);
      const std::string all = name.substr(0, name.rfind('[', end));
      if (!any_run_has(all, &StepHistory::ran) || any_run_has(item, was_made)) continue;
      failures_.push_back(
          {fmt::format("'{}' has no item {}; they count from 0", all, item.substr(all.size()))});
    }
  }

  [[nodiscard]] bool any_run_has(const std::string& written, const auto& such_that) const {
    const auto is_one = [&](const StepHistory& step) {
      return std::invoke(such_that, step) && path_matches(written, step.path);
    };
    return std::ranges::any_of(history_.starts, [&](const StartHistory& start) {
      return std::ranges::any_of(start.steps, is_one);
    });
  }

  /// Steps inside one top-level step have no fixed order, so together they stand for one turn of
  /// it.
  void check_ran(const std::vector<ExpectedStep>& listed) {
    std::vector<std::string> expected;
    bool lists_finally = false;
    const ExpectedStep* before = nullptr;
    for (const ExpectedStep& step : listed) {
      const bool is_inner = step.path != step.top->name;
      if (before == nullptr || before->top != step.top || before->path == step.path) {
        expected.push_back(step.top->name);
      }
      if (is_inner && !has_run(step.path))
        compare("ran: " + step.path, "it runs", "it did not run");
      lists_finally = lists_finally || step.top->in_finally;
      before = &step;
    }
    std::vector<std::string> got;
    for (const StepHistory& step : first_.steps) {
      if (!step.is_top() || !step.ran()) continue;
      const bool in_finally = test_.tested.flow->all_steps.at(step.row.node)->in_finally;
      if (lists_finally || !in_finally) got.push_back(step.path);
    }
    compare("ran", bracketed(expected), bracketed(got));
  }

  void check_attempts(const std::string& written, std::int64_t expected) {
    std::map<std::string, std::int64_t> counts;
    for (const StepHistory& step : steps_named(written)) {
      if (step.row.kind == "for_each") continue;
      counts[step.path] += std::ranges::count(step.attempts, false, &AttemptRecord::is_condition);
    }
    if (counts.empty()) counts[written] = 0;
    const auto odd =
        std::ranges::find_if(counts, [&](auto& one) { return one.second != expected; });
    if (odd == counts.end()) return;
    compare("attempts of " + odd->first, std::to_string(expected), std::to_string(odd->second));
  }

  void check_gift(const ExpectedGift& gift) {
    const std::size_t before = failures_.size();
    bool given = false;
    for (const auto& [path, gifts] : history_.gifts) {
      if (!path_matches(gift.step, path) || failures_.size() > before) continue;
      given = true;
      compare_data(fmt::format("{} of {}", gift.what, path), *gift.value, member(gifts, gift.what));
    }
    if (given) return;
    compare(fmt::format("{} of {}", gift.what, gift.step), dump_json(*gift.value),
            "it did not run");
  }

  const TestCase& test_;
  const Expectations& expect_;
  const CaseHistory& history_;
  const StartHistory& first_;
  std::vector<TestFailure> failures_;
};

}  // namespace

std::vector<TestFailure> judge_case(const TestCase& test, const CaseHistory& history) {
  return CaseJudge(test, history).judge();
}

}  // namespace flow
