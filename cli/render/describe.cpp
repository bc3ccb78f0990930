#include "cli/render/describe.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "cli/render/text.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

std::string time_left(WallTime until, WallTime now) {
  const Duration left = std::max(until - now, Duration::zero());
  if (left < std::chrono::seconds(1)) return format_duration(left / 10 * 10);
  return format_duration(std::chrono::round<std::chrono::seconds>(left));
}

std::string describe_backoff(const Json& step, WallTime now) {
  const Json& attempts = member(step, "attempts");
  std::string text = "attempt";
  if (!attempts.empty()) text += ' ' + std::to_string(attempts.back().value("number", 0) + 1);
  const std::string most = member_text(step, "max_attempts");
  if (!most.empty()) text += " of " + most;
  return text + " in " + time_left(member_time(step, "next_attempt_at").value_or(now), now);
}

std::string seconds_member(const Json& object, std::string_view key) {
  return format_duration(Duration(std::llround(member(object, key).get<double>() * 1000)));
}

}  // namespace

std::optional<WallTime> member_time(const Json& object, std::string_view key) {
  const Json& time = member(object, key);
  if (!time.is_string()) return std::nullopt;
  return parse_time(time.get_ref<const std::string&>());
}

bool has_ended(std::string_view status) {
  return status == "SUCCEEDED" || status == "FAILED" || status == "CANCELLED" ||
         status == "SKIPPED";
}

std::string status_words(std::string_view status) {
  std::string words;
  for (const unsigned char c : status) words += c == '_' ? ' ' : static_cast<char>(std::tolower(c));
  return words;
}

std::optional<Duration> elapsed_of(const Json& timed, WallTime now) {
  const auto start = member_time(timed, "started_at");
  if (!start) return std::nullopt;
  return std::max(member_time(timed, "finished_at").value_or(now) - *start, Duration::zero());
}

std::string elapsed_text(const Json& timed, WallTime now) {
  const auto elapsed = elapsed_of(timed, now);
  return elapsed ? format_elapsed(*elapsed) : "-";
}

std::string exact_time(const Json& time) {
  return time.is_null() ? "-" : json_as_text(time) + " (" + relative_time(time) + ')';
}

std::string describe_error(const Json& error) {
  if (error.is_null()) return "";
  return member_text(error, "message") + " (" + member_text(error, "type") + ')';
}

std::string describe_outcome(const Json& run) {
  const std::string status = member_text(run, "status");
  std::string text = member_text(run, "flow") + ' ' + status_words(status);
  if (const auto elapsed = elapsed_of(run, wall_now())) {
    text += (status == "SUCCEEDED" ? " in " : " after ") + format_elapsed(*elapsed);
  }
  text += " (run " + member_text(run, "id") + ')';
  if (status != "FAILED") return text;
  const Json& error = member(run, "error");
  const std::string step = member_text(error, "step");
  return text + (step.empty() ? "" : " at step " + step) + ": " + describe_error(error);
}

std::string describe_job(const Json& step) {
  const Json& attempts = member(step, "attempts");
  if (attempts.empty()) return "";
  const Json& job = member(attempts.back(), "job");
  const std::string reason = member_text(job, "reason");
  if (member(job, "id").is_null()) return reason.empty() ? "" : "Slurm: " + reason;
  const std::string name = "Slurm job " + member_text(job, "id");
  if (member(job, "node").is_null()) return reason.empty() ? name : name + " waits: " + reason;
  return name + " on " + member_text(job, "node") + (reason.empty() ? "" : ": " + reason);
}

std::string describe_wait(const Json& step, WallTime now) {
  const std::string status = member_text(step, "status");
  if (status == "RETRYING") return describe_backoff(step, now);
  const Json& waiting = member(step, "waiting");
  const auto until = member_time(waiting, "until");
  const std::string left = until ? time_left(*until, now) : "";
  if (status == "SLEEPING") return "sleeps for " + left;
  const std::string deadline = until ? " (" + left + " left)" : "";
  if (status == "PAUSED")
    return "waits for the signal " + member_text(waiting, "signal") + deadline;
  const std::string message = member_text(waiting, "message");
  return "waits for approval" + deadline + (message.empty() ? "" : ": " + message);
}

std::vector<std::string> resume_commands(const Json& step, const std::string& invocation) {
  const std::string status = member_text(step, "status");
  const std::string run = member_text(step, "run_id");
  const Json& waiting = member(step, "waiting");
  if (waiting.is_null()) return {};
  if (status == "PAUSED") {
    const std::string correlation = member_text(waiting, "correlation");
    return {invocation + " signal " + shell_quote(member_text(waiting, "signal")) +
            (correlation == run ? " --run " : " --correlation ") + shell_quote(correlation)};
  }
  if (status != "WAITING_APPROVAL") return {};
  const std::string target = run + " --question " + member_text(waiting, "question");
  return {invocation + " approve " + target, invocation + " reject " + target};
}

std::vector<std::string> recovery_commands(const Json& run, const std::string& invocation) {
  const std::string id = member_text(run, "id");
  const std::string step = member_text(member(run, "error"), "step");
  return {invocation + " logs " + id + (step.empty() ? "" : " --step " + shell_quote(step)),
          invocation + " retry " + id};
}

std::string describe_refusal(const Json& error) {
  std::string text = member_text(error, "message");
  const Json& holders = member(error, "blocking_runs");
  if (!holders.empty()) text += "\n  In progress: " + list_some(holders);
  const Json& allowed_at = member(error, "allowed_at");
  if (!allowed_at.is_null()) text += "\n  Next run allowed at " + exact_time(allowed_at);
  return text;
}

std::string describe_limits(const Json& run_limits) {
  Json parts = Json::array();
  const auto is_set = [&](std::string_view key) { return member(run_limits, key) > 0; };
  if (is_set("max_concurrent_runs")) {
    parts.push_back(member_text(run_limits, "max_concurrent_runs") + " at once");
  }
  if (is_set("max_runs_per_window")) {
    parts.push_back(member_text(run_limits, "max_runs_per_window") + " per " +
                    seconds_member(run_limits, "window_seconds"));
  }
  if (is_set("cooldown_seconds")) {
    parts.push_back(seconds_member(run_limits, "cooldown_seconds") + " apart");
  }
  if (parts.empty()) return "none";
  const std::string key = member_text(run_limits, "key");
  return list_some(parts) + (key.empty() ? "" : ", for each " + key);
}

std::string describe_pins(const Json& pinned, const std::string& flow,
                          const std::string& invocation) {
  Json parts = Json::array();
  for (const auto& [key, value] : pinned.items()) {
    if (!value.is_null()) parts.push_back(key + ": " + json_as_text(value));
  }
  if (pinned.empty()) return "";
  return "Pinned, whatever a file says: " + (parts.empty() ? "no key" : list_some(parts)) + ". '" +
         invocation + " limits " + shell_quote(flow) + " --reset' lifts this";
}

std::string list_some(const Json& strings) {
  constexpr std::size_t kMostListed = 10;
  std::string list;
  for (std::size_t i = 0; i < std::min(strings.size(), kMostListed); ++i) {
    list.append(i == 0 ? "" : ", ").append(json_as_text(strings[i]));
  }
  if (strings.size() <= kMostListed) return list;
  return list + " and " + std::to_string(strings.size() - kMostListed) + " more";
}

}  // namespace flow
