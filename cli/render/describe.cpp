#include "cli/render/describe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "cli/render/text.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/definition.hpp"
#include "shared/protocol/answers.hpp"

namespace flow {
namespace {

std::string time_left(WallTime until, WallTime now) {
  const Duration left = std::max(until - now, Duration::zero());
  if (left < std::chrono::seconds(1)) return format_duration(left / 10 * 10);
  return format_duration(std::chrono::round<std::chrono::seconds>(left));
}

std::string describe_backoff(const StepView& step, WallTime now) {
  const std::string next =
      step.attempts.empty() ? "" : ' ' + std::to_string(step.attempts.back().number + 1);
  return fmt::format("attempt{} of {} in {}", next, step.max_attempts,
                     time_left(step.next_attempt_at.value_or(now), now));
}

std::string seconds_text(double seconds) {
  return format_duration(Duration(std::llround(seconds * 1000)));
}

}  // namespace

std::string status_words(Status status) {
  std::string words;
  for (const unsigned char c : name_of(status)) {
    words += c == '_' ? ' ' : static_cast<char>(std::tolower(c));
  }
  return words;
}

std::optional<Duration> elapsed_of(const Outcome& timed, WallTime now) {
  if (!timed.started_at) return std::nullopt;
  return std::max(timed.finished_at.value_or(now) - *timed.started_at, Duration::zero());
}

std::string elapsed_text(const Outcome& timed, WallTime now) {
  const auto elapsed = elapsed_of(timed, now);
  return elapsed ? format_elapsed(*elapsed) : "-";
}

std::string exact_time(std::optional<WallTime> time) {
  return time ? format_time(*time) + " (" + relative_time(time) + ')' : "-";
}

std::string describe_error(const std::optional<FailureView>& error) {
  return error ? error->message + " (" + error->type + ')' : "";
}

std::string describe_outcome(const RunView& run) {
  std::string text = run.flow + ' ' + status_words(run.status);
  if (const auto elapsed = elapsed_of(run, wall_now())) {
    text += (run.status == Status::kSucceeded ? " in " : " after ") + format_elapsed(*elapsed);
  }
  text += " (run " + run.id + ')';
  if (run.status > Status::kCancelled && run.error) return text + ": " + run.error->message;
  if (run.status != Status::kFailed) return text;
  if (run.error && !run.error->step.empty()) text += " at step " + run.error->step;
  return text + ": " + describe_error(run.error);
}

std::string flow_at(const std::string& flow, std::int64_t version) {
  return fmt::format("{}@{}", flow, version);
}

std::string describe_progress(const ProgressView& progress) {
  return fmt::format("{}/{}", progress.done, progress.total);
}

std::string describe_job(const StepView& step) {
  if (step.attempts.empty()) return "";
  const JobView& job = step.attempts.back().job.or_empty();
  if (job.id.empty()) return job.reason.empty() ? "" : "Slurm: " + job.reason;
  const std::string name = "Slurm job " + job.id;
  if (job.node.empty()) return job.reason.empty() ? name : name + " waits: " + job.reason;
  return name + " on " + job.node + (job.reason.empty() ? "" : ": " + job.reason);
}

std::string describe_wait(const StepView& step, WallTime now) {
  if (step.status == Status::kRetrying) return describe_backoff(step, now);
  const WaitView waiting = step.waiting.value_or(WaitView{});
  if (waiting.pool) {
    return fmt::format("waits for a place in the pool {}, held by {}", *waiting.pool,
                       list_some(waiting.holders.or_empty()));
  }
  const std::string left = waiting.until ? time_left(*waiting.until, now) : "";
  if (step.status == Status::kSleeping) return "sleeps for " + left;
  const std::string deadline = waiting.until ? " (" + left + " left)" : "";
  if (step.status == Status::kPaused) {
    return "waits for the signal " + waiting.signal.or_empty() + deadline;
  }
  const std::string& message = waiting.message.or_empty();
  return "waits for approval" + deadline + (message.empty() ? "" : ": " + message);
}

std::vector<std::string> resume_commands(const StepView& step, const std::string& invocation) {
  const bool answerable = step.status == Status::kPaused || step.status == Status::kWaitingApproval;
  if (!answerable || !step.waiting) return {};
  return answer_commands(*step.waiting, step.run_id, invocation);
}

std::vector<std::string> recovery_commands(const RunView& run, const std::string& invocation) {
  if (!run.host.empty()) return {};  // Only its runner has its command, and perhaps its output.
  const std::string step = run.error.value_or(FailureView{}).step;
  return {invocation + " logs " + run.id + (step.empty() ? "" : " --step " + shell_quote(step)),
          invocation + " retry " + run.id};
}

std::string describe_refusal(const ErrorView& refusal) {
  std::string text = refusal.message;
  if (!refusal.blocking_runs.empty())
    text += "\n  In progress: " + list_some(refusal.blocking_runs);
  if (refusal.allowed_at) text += "\n  Next run allowed at " + exact_time(refusal.allowed_at);
  return text;
}

std::string describe_limits(const RunLimitsView& limits) {
  std::vector<std::string> parts;
  if (limits.max_concurrent_runs > 0) {
    parts.push_back(fmt::format("{} at once", limits.max_concurrent_runs));
  }
  if (limits.max_runs_per_window > 0) {
    parts.push_back(
        fmt::format("{} per {}", limits.max_runs_per_window, seconds_text(limits.window_seconds)));
  }
  if (limits.cooldown_seconds > 0)
    parts.push_back(seconds_text(limits.cooldown_seconds) + " apart");
  if (parts.empty()) return "none";
  return list_some(parts) + (limits.key.empty() ? "" : ", for each " + limits.key) +
         (limits.on_limit == "refuse" ? "" : "; on_limit: " + limits.on_limit);
}

std::string describe_pins(const RawJson& pinned, const std::string& flow,
                          const std::string& invocation) {
  const Json pins = pinned.parse();
  if (pins.empty()) return "";
  std::vector<std::string> parts;
  for (const auto& [key, value] : pins.items()) {
    if (!value.is_null()) parts.push_back(key + ": " + json_as_text(value));
  }
  return "Pinned, overriding the flow's file: " + (parts.empty() ? "no key" : list_some(parts)) +
         ". '" + invocation + " limits " + shell_quote(flow) + " --reset' lifts this";
}

std::string list_some(const std::vector<std::string>& strings) {
  constexpr std::size_t kMostListed = 10;
  std::string list;
  for (std::size_t i = 0; i < std::min(strings.size(), kMostListed); ++i) {
    list.append(i == 0 ? "" : ", ").append(strings[i]);
  }
  if (strings.size() <= kMostListed) return list;
  return list + " and " + std::to_string(strings.size() - kMostListed) + " more";
}

std::string drain_text(const DrainView& drain) {
  const std::string all =
      drain.org.empty() ? "Every flow" : "Every flow of the organization " + drain.org;
  return (drain.flow.empty() ? all : drain.flow) + " is drained since " + exact_time(drain.since) +
         (drain.reason.empty() ? "" : ": " + drain.reason);
}

std::string trigger_cause(const TriggerView& trigger) {
  std::string cause = trigger.kind;
  for (const auto* part :
       {&trigger.cron, &trigger.at, &trigger.event, &trigger.webhook, &trigger.timezone}) {
    if (!part->or_empty().empty()) cause += ' ' + **part;
  }
  return cause;
}

std::string announce_trigger(const TriggerView& trigger) {
  std::string text = printable(
      fmt::format("Trigger {} is {}: {}", trigger.id, trigger.status, trigger_cause(trigger)));
  if (trigger.next_run_at) text += "\n  next run  " + exact_time(trigger.next_run_at);
  if (trigger.path) text += "\n  path      " + printable(*trigger.path);
  if (trigger.secret) text += "\n  secret    " + printable(*trigger.secret) + "  (shown only now)";
  return text;
}

std::string step_title(std::string_view label, std::string_view item) {
  std::string title;
  for (std::string_view outer; !label.empty();) {
    const std::string_view name = take_until(label, '/');
    const bool repeats = !outer.empty() && name.substr(0, name.find('[')) == outer;
    if (!repeats && !title.empty()) title += '/';
    title += name.substr(repeats ? outer.size() : 0);
    outer = name;
  }
  return item.empty() ? title : fmt::format("{} ({})", title, item);
}

bool is_met_need(const StepView& step) {
  return step.kind == "need" && step.attempts.empty() && step.started_at && !step.error;
}

bool is_needs_group(const StepView& step) {
  return step.kind == "parallel" && step.name == kNeedsStep;
}

}  // namespace flow
