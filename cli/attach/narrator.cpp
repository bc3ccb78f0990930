#include "cli/attach/narrator.hpp"

#include <algorithm>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"

namespace flow {
namespace {

constexpr std::chrono::milliseconds kSpinnerFrame{100};
constexpr std::chrono::milliseconds kCountdownFrame{1000};

std::string_view status_mark(std::string_view status) {
  if (status == "SUCCEEDED") return "✓";
  if (status == "FAILED") return "✗";
  if (status == "RUNNING") return "▸";
  return has_ended(status) ? "-" : "…";
}

/// A `for_each` may have thousands of items, so only their troubles get a line.
bool is_loop_item(std::string_view label) { return label.ends_with(']'); }

}  // namespace

Narrator::Narrator(Screen& screen, const Terminal& err, Voice voice, std::string invocation)
    : screen_(screen),
      err_(err),
      voice_(voice),
      invocation_(std::move(invocation)),
      ci_(CiLog::detect()),
      live_(voice == Voice::kFull && screen.can_be_live()),
      next_redraw_(std::chrono::steady_clock::now() + kSpinnerFrame) {}

void Narrator::on_event(const Json& event) {
  if (voice_ == Voice::kQuiet) return;
  const std::string kind = member_text(event, "event");
  if (kind == "step") {
    on_step(event.at("step"));
  } else if (kind == "run") {
    on_run(event.at("run"));
  } else if (kind == "attempt_started") {
    on_attempt_started(event);
  } else if (kind == "attempt_ended") {
    if (open_group_ == event.at("attempt").get<std::int64_t>()) close_group();
    const Json& error = member(event.at("result"), "error");
    if (!error.is_null()) untold_failures_[member_text(event, "step_id")] = describe_error(error);
  } else if (kind == "joined") {
    if (first_time("joined")) aside("the idempotency key has a run already; this is its output");
  } else if (kind == "waiting") {
    const Json& error = event.at("error");
    if (!first_time("waiting " + member_text(error, "limit"))) return;
    screen_.say(printable_lines("flowctl: waiting for a slot. " + describe_refusal(error)));
  }
  next_redraw_ = std::min(next_redraw_, std::chrono::steady_clock::now() + kSpinnerFrame);
}

void Narrator::aside(const std::string& text) {
  if (voice_ == Voice::kFull) remark(text);
}

void Narrator::remark(const std::string& text) { screen_.say(err_.fold("flowctl: " + text)); }

void Narrator::on_run(const Json& run) {
  const std::string id = member_text(run, "id");
  const std::string flow = member_text(run, "flow");
  const bool is_first = first_time("run");
  child_labels_.try_emplace(id, is_first ? "" : flow + '/');
  if (is_first && voice_ == Voice::kFull) {
    tell("RUNNING", flow + '@' + member_text(run, "version") + " (run " + id + ')');
  }
  for (const Json& notice : member(run, "notices")) {
    if (first_time("notice " + json_as_text(notice))) remark(json_as_text(notice));
  }
}

void Narrator::on_attempt_started(const Json& event) {
  const int number = event.value("number", 0);
  const auto attempt = event.at("attempt").get<std::int64_t>();
  std::string title = member_text(event, "step");
  const auto untold = untold_failures_.extract(member_text(event, "step_id"));
  if (!first_time("attempt " + std::to_string(attempt))) return;
  // A short backoff can be over before the stream has shown it.
  if (!untold.empty()) {
    tell_retry(title, untold.mapped(),
               "attempt " + std::to_string(number) + " of " + member_text(event, "max_attempts") +
                   " starts now");
  }
  if (voice_ != Voice::kFull || number == 0 || is_loop_item(title)) return;
  if (number > 1) title += " (attempt " + std::to_string(number) + ')';
  const std::string group = event.value("prefixed", false) ? "" : ci_.open_group(attempt, title);
  if (group.empty()) {
    tell("RUNNING", title);
    return;
  }
  close_group();
  open_group_ = attempt;
  screen_.say(group);
}

void Narrator::on_step(const Json& step) {
  const std::string run = member_text(step, "run_id");
  const std::string status = member_text(step, "status");
  const std::string key = "step " + member_text(step, "id");
  const std::string label = child_labels_[run] + member_text(step, "name");
  if (const std::string child = member_text(step, "child_run_id"); !child.empty()) {
    child_labels_[child] = label + '/';
  }
  if (live_) live_steps_.update(label, step);
  if (status == "RETRYING" || has_ended(status)) untold_failures_.erase(member_text(step, "id"));
  if (status == "RUNNING" && !is_loop_item(label)) tell_placement(label, step);
  if (status == "RUNNING" || status == "PENDING") return;
  if (is_loop_item(label) && (status == "SUCCEEDED" || status == "SKIPPED")) return;
  const bool only_holds_waiters =
      !has_ended(status) && status != "RETRYING" && member(step, "waiting").is_null();
  if (only_holds_waiters) return;
  if (!first_time(key + status + member_text(step, "next_attempt_at"))) return;
  if (status == "RETRYING") {
    tell_backoff(label, step);
  } else if (voice_ == Voice::kFull && has_ended(status)) {
    tell_end(label, step);
  } else if (voice_ == Voice::kFull) {
    const auto since = status == "SLEEPING" ? member_time(step, "started_at") : std::nullopt;
    tell(status, label + ' ' + describe_wait(step, since.value_or(wall_now())));
    tell_commands(resume_commands(step, invocation_));
  }
}

void Narrator::tell_placement(const std::string& label, const Json& step) {
  const std::string job = describe_job(step);
  if (!job.empty() && first_time(job)) aside(label + ": " + job);
}

void Narrator::tell_backoff(const std::string& label, const Json& step) {
  const Json& attempts = member(step, "attempts");
  const Json& failed = attempts.empty() ? step : attempts.back();
  const std::string why = describe_error(member(failed, "error"));
  const std::string next =
      describe_wait(step, member_time(failed, "finished_at").value_or(wall_now()));
  tell_retry(label, why, next);
}

void Narrator::tell_retry(const std::string& label, const std::string& why,
                          const std::string& next) {
  if (voice_ != Voice::kFull) {
    remark(why + "; " + next);
    return;
  }
  tell("RETRYING", label + " failed: " + why + "; " + next +
                       (first_time("no-retry") ? " (--no-retry fails at once)" : ""));
}

void Narrator::tell_end(const std::string& label, const Json& step) {
  const std::string status = member_text(step, "status");
  std::string text = label + ' ' + status_words(status);
  if (member(step, "reused") == true) {
    text = label + " reused from the earlier run";
  } else if (status == "SUCCEEDED") {
    text += " in " + elapsed_text(step, wall_now());
  } else if (status == "FAILED") {
    text += ": " + describe_error(member(step, "error"));
  }
  tell(status, text);
}

void Narrator::tell(std::string_view status, const std::string& text) {
  const std::string_view mark = err_.interactive ? status_mark(status) : "==>";
  screen_.say(err_.paint(mark, status_colour(status)) + ' ' + err_.fold(text));
}

void Narrator::tell_commands(const std::vector<std::string>& commands) {
  for (const std::string& command : commands) {
    screen_.say("    " + err_.paint(printable(command), Colour::kCyan));
  }
}

void Narrator::close_group() {
  if (open_group_) screen_.say(ci_.close_group(*open_group_));
  open_group_.reset();
}

void Narrator::conclude(const Json& run) {
  live_ = false;
  screen_.show_live({});
  close_group();
  if (voice_ != Voice::kQuiet) on_run(run);
  const std::string status = member_text(run, "status");
  if (voice_ == Voice::kDelays || (voice_ == Voice::kQuiet && status == "SUCCEEDED")) return;
  tell(status, describe_outcome(run));
  if (status != "FAILED") return;
  if (voice_ == Voice::kFull) tell_commands(recovery_commands(run, invocation_));
  const Json& error = member(run, "error");
  const std::string annotation = ci_.error(
      member_text(run, "flow") + " failed at " + member_text(error, "step"), describe_error(error));
  if (!annotation.empty()) screen_.say(annotation);
}

int Narrator::redraw_in_ms() const {
  if (!live_) return -1;
  const auto left = std::chrono::ceil<Duration>(next_redraw_ - std::chrono::steady_clock::now());
  return static_cast<int>(std::max<std::int64_t>(left.count(), 0));
}

void Narrator::redraw() {
  if (redraw_in_ms() != 0) return;
  screen_.show_live(live_steps_.lines(Terminal::detect(err_.fd), wall_now()));
  next_redraw_ =
      std::chrono::steady_clock::now() + (live_steps_.busy() ? kSpinnerFrame : kCountdownFrame);
}

}  // namespace flow
