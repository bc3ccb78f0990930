#include "shared/flow/hints.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "shared/base/split.hpp"
#include "shared/base/suggest.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/flow/syntax/source.hpp"

namespace flow {
namespace {

/// What Task, just, GitHub Actions and others call a key of ours. The first row that fits is used.
struct ForeignKey {
  std::string_view spellings;  ///< In lower case and without - and _, with spaces between them.
  std::string_view meant;      ///< Empty for a remedy that holds anywhere.
  std::string_view form;       ///< Where the value would not do as it is.
};

constexpr auto kForeignKeys = std::to_array<ForeignKey>({
    {"after dependson deps dependencies requires", "needs", ""},
    {"after dependson deps dependencies needs", "",
     "steps run in order, and 'needs' orders flows under 'flows', or steps in 'parallel'"},
    {"cmd command script", "run", ""},
    {"cmds commands", "steps", "write steps: [{run: COMMAND}, {run: COMMAND}]"},
    {"cmds commands", "run", "write one script, with a command on each line after run: |"},
    {"jobs tasks recipes", "flows", ""},
    {"jobs tasks", "", "list them under 'flows' at the top of the file, each with its own 'steps'"},
    {"task", "flow", ""},
    {"uses", "", "there are no actions: 'run' runs a command, and 'flow' another flow"},
    {"with vars", "input", ""},
    {"environment vars variables", "env", "write env: {NAME: VALUE}"},
    {"envfile", "dotenv", ""},
    {"dir workdir workingdir workingdirectory", "cwd", ""},
    {"desc summary", "description", ""},
    {"id label", "name", ""},
    {"when condition", "if", "write a shell test, as in if: test -f FILE"},
    {"status", "if", "write the opposite test, as in if: '! test -f FILE'"},
    {"preconditions", "", "make each a first step, which fails if it is not met"},
    {"prompt confirm", "", "ask in a first step, as in - approval: {message: 'Go on?'}"},
    {"aliases alias", "", "a flow has one name; for another, add an entry such as t: {flow: test}"},
    {"ignoreerror ignoreerrors allowfailure", "continue_on_error", ""},
    {"defer", "finally", "write finally: [{run: COMMAND}]"},
    {"defer", "", "put the step under the flow's 'finally'"},
    {"for", "for_each", "write for_each: [a, b], and read $FLOW_ITEM"},
    {"strategy", "", "write 'matrix', 'max_parallel' and 'fail_fast' on the step itself"},
    {"services", "", "start each in a step, as in - service: {run: COMMAND, ready: COMMAND}"},
    {"steps", "parallel", ""},
    {"outputs", "output", ""},
    {"on", "triggers", "write a list, as in triggers: [{cron: '0 3 * * *'}]"},
    {"schedule", "cron", ""},
    {"options", "enum", ""},
    {"limits", "run_limits", ""},
    {"concurrency", "max_concurrent_runs", "write max_concurrent_runs: 1"},
    {"concurrency", "run_limits", "write run_limits: {max_concurrent_runs: 1}"},
    {"maxattempts", "attempts", ""},
    {"retries maxattempts", "retry", "write retry: {attempts: 3}, which counts the first"},
    {"delay", "backoff_seconds", ""},
    {"defaults", "shell", "write 'shell' and 'cwd' here"},
    {"includes", "", "call a flow of another file with a step, as in - flow: ./other.yaml#NAME"},
    {"runson container permissions version silent method internal platforms", "",
     "flowctl has no equivalent, so remove it"},
});

struct KeyHome {
  KeyList keys;
  std::string_view place;
};

constexpr auto kKeyHomes = std::to_array<KeyHome>({
    {kRunLimitKeys, "under the flow's run_limits"},
    {kRetryKeys, "under retry"},
    {kResourceKeys, "under resources"},
    {kPauseKeys, "under pause"},
    {kApprovalKeys, "under approval"},
    {kStepKeys, "on a step"},
    {kFlowKeys, "at the top of the flow"},
});

struct TimeUnit {
  std::string_view suffix;
  std::string_view written;
};

constexpr auto kTimeUnits = std::to_array<TimeUnit>(
    {{"ms", "ms"}, {"millis", "ms"}, {"minutes", "m"}, {"hours", "h"}, {"seconds", ""}, {"", ""}});

/// camelCase, kebab-case and snake_case fold to the same.
std::string fold_key(std::string_view key) {
  std::string folded;
  for (const unsigned char letter : key) {
    if (letter != '-' && letter != '_') folded += static_cast<char>(std::tolower(letter));
  }
  return folded;
}

class KeyAdvisor {
 public:
  KeyAdvisor(std::string_view key, const KeyPlace& place)
      : key_(key), folded_(fold_key(key)), place_(place) {
    for (const std::string_view known : place.known) {
      if (would_take(known)) offered_.emplace_back(known);
    }
  }

  [[nodiscard]] std::string advise() const {
    for (const std::string& known : offered_) {
      if (fold_key(known) == folded_) return did_you_mean(known);
    }
    if (auto advice = as_duration()) return *advice;
    if (auto advice = as_foreign_key()) return *advice;
    if (auto advice = as_misplaced_key()) return *advice;
    if (const auto near = closest_match(key_, offered_)) return did_you_mean(*near);
    return fmt::format("known keys: {}", fmt::join(place_.known, ", "));
  }

 private:
  static std::string did_you_mean(std::string_view key, std::string_view form = "") {
    return fmt::format("did you mean '{}'?{}{}", key, form.empty() ? "" : " Then ", form);
  }

  [[nodiscard]] bool has(std::string_view key) const { return place_.mapping.find(key) != nullptr; }

  [[nodiscard]] bool would_take(std::string_view key) const {
    if (has(key) || (key == "needs" && !place_.takes_needs)) return false;
    const auto given = [this](std::string_view other) { return has(other); };
    if (key == "flows") return !has("steps");
    if (!lists_key(place_.known, "parallel")) return true;
    if (lists_key(kActionKeys, key) || key == "steps") {
      return !has("steps") && std::ranges::none_of(kActionKeys, given);
    }
    const KeyList company = company_of_step_key(key);
    return company.empty() || std::ranges::any_of(company, given);
  }

  [[nodiscard]] bool offers(std::string_view key) const {
    return std::ranges::contains(offered_, key);
  }

  /// As timeout-minutes or timeoutMs, whose number would be taken for seconds.
  [[nodiscard]] std::optional<std::string> as_duration() const {
    const auto* unit = std::ranges::find_if(
        kTimeUnits, [&](const TimeUnit& each) { return folded_.ends_with(each.suffix); });
    const std::string stem = folded_.substr(0, folded_.size() - unit->suffix.size()) + "seconds";
    for (const std::string& known : offered_) {
      if (fold_key(known) != stem && fold_key(known) != "step" + stem) continue;
      if (unit->written.empty()) return did_you_mean(known);
      const std::string& value = place_.mapping.find(key_)->text;
      const std::string number = parse_all_as<unsigned>(value) ? value : "30";
      return did_you_mean(known, fmt::format("write {}: {}{}", known, number, unit->written));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> as_foreign_key() const {
    const std::string word = ' ' + folded_ + ' ';
    for (const auto& [spellings, meant, form] : kForeignKeys) {
      if (!fmt::format(" {} ", spellings).contains(word)) continue;
      if (meant.empty()) return std::string(form);
      if (offers(meant)) return did_you_mean(meant, form);
      if (has(meant) && lists_key(place_.known, meant)) {
        return fmt::format("flowctl calls it '{}', which is already here; merge the two", meant);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> as_misplaced_key() const {
    for (const auto& [keys, home] : kKeyHomes) {
      const auto meant = std::ranges::find(keys, folded_, fold_key);
      if (meant == keys.end() || lists_key(place_.known, *meant)) continue;
      if (*meant != key_)
        return fmt::format("flowctl calls it '{}', and it belongs {}", *meant, home);
      const auto near = closest_match(key_, offered_);
      if (near && near->size() <= key_.size() + 1) return did_you_mean(*near);
      return fmt::format("it belongs {}; check the indentation", home);
    }
    return std::nullopt;
  }

  std::string_view key_;
  std::string folded_;
  const KeyPlace& place_;
  std::vector<std::string> offered_;
};

}  // namespace

std::string suggest_key(std::string_view key, const KeyPlace& place) {
  if (key.contains(kNoBreakSpace)) {
    return "replace the no-break space (U+00A0) in it with a plain space";
  }
  return KeyAdvisor(key, place).advise();
}

}  // namespace flow
