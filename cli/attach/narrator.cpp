#include "cli/attach/narrator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::chrono::milliseconds kSpinnerFrame{100};
constexpr std::chrono::milliseconds kCountdownFrame{1000};

std::string_view status_mark(Status status) {
  if (status == Status::kSucceeded) return "✓";
  if (status == Status::kFailed) return "✗";
  if (status == Status::kRunning) return "▸";
  return has_ended(status) ? "-" : "…";
}

std::string ending_of(const std::string& run, const std::string& label, Status status) {
  return fmt::format("end {} {} {}", run, label, name_of(status));
}

/// A `for_each` may have thousands of items, so past the first ones only their troubles get a line.
bool is_late_item(std::string_view label) {
  constexpr int kItemsTold = 100;
  if (!label.ends_with(']')) return false;
  label.remove_suffix(1);
  const std::string_view index = label.substr(label.find('[', label.rfind('/') + 1) + 1);
  return parse_all_as<int>(index).value_or(kItemsTold) >= kItemsTold;
}

}  // namespace

Narrator::Narrator(Screen& screen, const Terminal& err, Voice voice, std::string invocation,
                   const FailureTails* tails)
    : screen_(screen),
      err_(err),
      voice_(voice),
      invocation_(std::move(invocation)),
      ci_(CiLog::detect()),
      tails_(tails),
      live_(voice == Voice::kFull && screen.can_be_live()),
      next_redraw_(std::chrono::steady_clock::now() + kSpinnerFrame) {}

void Narrator::on_event(const ProgressEvent& event) {
  if (voice_ >= Voice::kQuiet) return;
  std::visit([this](const auto& news) { this->on(news); }, event);
  next_redraw_ = std::min(next_redraw_, std::chrono::steady_clock::now() + kSpinnerFrame);
}

void Narrator::on(const JoinedEvent& /*event*/) {
  if (first_time("joined"))
    aside("a run with this idempotency key already exists; this is its output");
}

void Narrator::on(const WaitingEvent& event) {
  const auto refusal = event.error.as<ErrorView>();
  if (!first_time("waiting " + refusal.limit)) return;
  screen_.say(printable_lines("flowctl: waiting for a slot. " + describe_refusal(refusal)));
}

void Narrator::aside(const std::string& text) {
  if (voice_ == Voice::kFull) remark(text);
}

void Narrator::remark(const std::string& text) { screen_.say(err_.fold("flowctl: " + text)); }

void Narrator::on_run(const RunView& run) {
  const bool is_first = first_time("run");
  child_labels_.try_emplace(run.id, is_first ? "" : run.flow + '/');
  if (is_first && voice_ == Voice::kFull) {
    tell(Status::kRunning, flow_at(run.flow, run.version) + " (run " + run.id + ')');
  }
  for (const std::string& notice : run.notices) {
    if (first_time("notice " + notice)) remark(notice);
  }
}

void Narrator::on(const AttemptStartedEvent& event) {
  std::string title = step_title(event.step, event.item);
  const auto untold = untold_failures_.extract(event.step_id);
  if (!first_time("attempt " + std::to_string(event.attempt))) return;
  // A short backoff can be over before the stream has shown it.
  if (!untold.empty()) {
    tell_retry(title, untold.mapped(),
               fmt::format("attempt {} of {} starts now", event.number, event.max_attempts));
  }
  if (voice_ != Voice::kFull || event.number == 0 || is_late_item(event.step)) return;
  if (event.number > 1) title += fmt::format(" (attempt {})", event.number);
  const std::string group = event.prefixed ? "" : ci_.open_group(event.attempt, title);
  if (group.empty()) {
    tell(Status::kRunning, title);
    return;
  }
  close_group();
  open_group_ = event.attempt;
  folded_.insert(event.attempt);
  screen_.say(group);
}

void Narrator::on(const AttemptEndedEvent& event) {
  if (open_group_ == event.attempt) close_group();
  if (event.result.error) untold_failures_[event.step_id] = describe_error(event.result.error);
}

void Narrator::on(const StepEvent& event) {
  const StepView& step = event.step;
  const Status status = step.status;
  const std::int64_t id = step.id.value_or(0);
  const std::string path = child_labels_[step.run_id] + step.name;
  const std::string label = step_title(path, step.item);
  if (!step.child_run_id.empty() && !is_met_need(step))
    child_labels_[step.child_run_id] = path + '/';
  if (is_needs_group(step) || (is_met_need(step) && path != step.name)) return;
  if (live_) live_steps_.update(label, step);
  if (status == Status::kRetrying || has_ended(status)) untold_failures_.erase(id);
  if (status == Status::kRunning && !is_late_item(path)) tell_placement(label, step);
  if (status == Status::kPending && step.waiting) tell_pool_wait(label, step);
  if (status == Status::kRunning || status == Status::kPending) return;
  if (is_late_item(path) && (status == Status::kSucceeded || status == Status::kSkipped)) return;
  const bool only_holds_waiters =
      !has_ended(status) && status != Status::kRetrying && !step.waiting;
  if (only_holds_waiters) return;
  const std::string next = step.next_attempt_at ? format_time(*step.next_attempt_at) : "";
  if (!first_time(fmt::format("step {} {} {}", id, name_of(status), next))) return;
  if (status == Status::kRetrying) {
    tell_backoff(label, step);
  } else if (voice_ == Voice::kFull && has_ended(status)) {
    // The step of that name in its child has said it all.
    if (!step.child_run_id.empty() && !first_time(ending_of(step.child_run_id, label, status)))
      return;
    if (path != label) first_time(ending_of(step.run_id, label, status));
    tell_end(label, step);
  } else if (voice_ == Voice::kFull) {
    const auto since = status == Status::kSleeping ? step.started_at : std::nullopt;
    tell(status, label + ' ' + describe_wait(step, since.value_or(wall_now())));
    tell_commands(resume_commands(step, invocation_));
  }
}

void Narrator::tell_placement(const std::string& label, const StepView& step) {
  const std::string job = describe_job(step);
  if (!job.empty() && first_time(job)) aside(label + ": " + job);
}

/// Once for each pool, as every item of a `for_each` may wait for it.
void Narrator::tell_pool_wait(const std::string& label, const StepView& step) {
  if (!first_time("pool " + step.waiting->pool.or_empty())) return;
  const std::string text = describe_wait(step, wall_now());
  voice_ == Voice::kFull ? tell(step.status, label + ' ' + text) : remark("the command " + text);
}

void Narrator::tell_backoff(const std::string& label, const StepView& step) {
  const Outcome& failed =
      step.attempts.empty() ? static_cast<const Outcome&>(step) : step.attempts.back();
  tell_retry(label, describe_error(failed.error),
             describe_wait(step, failed.finished_at.value_or(wall_now())));
}

void Narrator::tell_retry(const std::string& label, const std::string& why,
                          const std::string& next) {
  if (voice_ != Voice::kFull) {
    remark(why + "; " + next);
    return;
  }
  tell(Status::kRetrying, label + " failed: " + why + "; " + next +
                              (first_time("no-retry") ? " (--no-retry fails at once)" : ""));
}

void Narrator::tell_end(const std::string& label, const StepView& step) {
  const Status status = step.status;
  std::string text = label + ' ' + status_words(status);
  if (step.reused) {
    text = label + " reused from the earlier run";
  } else if (step.cached) {
    text = label + " is up to date";
  } else if (step.kind == "server" && status == Status::kSucceeded) {
    text = label + " stopped";
  } else if (status == Status::kSucceeded) {
    text += " in " + elapsed_text(step, wall_now());
  } else if (status == Status::kFailed) {
    text += ": " + describe_error(step.error);
    if (!step.attempts.empty()) unfold(label, step.attempts.back());
  }
  if (!step.why_it_ran.empty()) {
    text += fmt::format(" ({}{})", status == Status::kSucceeded ? "" : "it ran as ",
                        std::string_view(step.why_it_ran));
  }
  tell(status, text);
}

void Narrator::tell(Status status, const std::string& text) {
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

/// A fold cannot be undone, and holding output back until its step ends would hide progress.
void Narrator::unfold(const std::string& label, const AttemptView& failed) {
  if (tails_ == nullptr || !folded_.contains(failed.id)) return;
  const std::string lines = CiLog::unfolded(label, tails_->of_attempt(failed.id));
  if (!lines.empty()) screen_.say(lines);
}

void Narrator::conclude(const RunView& run) {
  live_ = false;
  screen_.show_live({});
  close_group();
  if (voice_ == Voice::kSilent) return;
  if (voice_ != Voice::kQuiet) on_run(run);
  const Status status = run.status;
  if (voice_ == Voice::kDelays || (voice_ == Voice::kQuiet && status == Status::kSucceeded)) return;
  tell(status, describe_outcome(run));
  if (status != Status::kFailed) return;
  if (voice_ == Voice::kFull) tell_commands(recovery_commands(run, invocation_));

  const std::string step = run.error.value_or(FailureView{}).step;
  const std::string annotation =
      ci_.error(run.flow + " failed at " + step, describe_error(run.error),
                tails_ != nullptr ? tails_->of_step(step) : "");
  if (!annotation.empty()) screen_.say(annotation);
}

void Narrator::make_way(bool needed) {
  makes_way_ = needed;
  if (needed) screen_.show_live({});
}

int Narrator::redraw_in_ms() const {
  if (!live_ || makes_way_) return -1;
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
