#include "daemon/tester/history.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/run_status.hpp"
#include "daemon/store/attempts.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

/// A long timeline keeps this many entries at each end.
constexpr std::ptrdiff_t kTimelineEnds = 30;
constexpr std::size_t kOutputLinesShown = 10;

std::string with_cause(std::string_view what, const Failure& error) {
  return error ? fmt::format("{}: {} ({})", what, error.message, error.type) : std::string(what);
}

/// Empty where its attempts or members say it all.
std::string describe_step_start(const StepHistory& step) {
  if (step.row.kind == "approval") return "waits for approval";
  if (step.row.kind == "pause") return "waits for a signal";
  return step.row.kind == "sleep" ? "sleeps" : "";
}

std::string describe_step_end(const StepRecord& row) {
  if (row.phase == Phase::kSkipped) return "skipped";
  if (row.phase == Phase::kCancelled) return "cancelled";
  if (row.phase == Phase::kFailed) return with_cause("failed", row.error);
  if (!row.next_step.empty()) return "succeeded, and goes to " + row.next_step;
  if (row.kind == "approval") return "approved";
  return row.finishes_run ? "succeeded, and finishes the run" : "succeeded";
}

class TimelineBuilder {
 public:
  TimelineBuilder(const CaseHistory& history, WallTime beginning)
      : history_(history), beginning_(beginning) {}

  std::vector<TimelineEntry> build() {
    for (const StartHistory& start : history_.starts) add_start(start);
    std::ranges::stable_sort(entries_, {}, &Dated::first);
    std::vector<TimelineEntry> timeline;
    timeline.reserve(entries_.size());
    for (auto& [time, entry] : entries_) timeline.push_back(std::move(entry));
    const std::ptrdiff_t spare = std::ssize(timeline) - 2 * kTimelineEnds;
    if (spare <= 1) return timeline;
    timeline[kTimelineEnds] = {.event = fmt::format("... {} more ...", spare)};
    timeline.erase(timeline.begin() + kTimelineEnds + 1, timeline.end() - kTimelineEnds);
    return timeline;
  }

 private:
  using Dated = std::pair<WallTime, TimelineEntry>;

  void add(std::optional<WallTime> time, const std::string& step, std::string event) {
    if (!time || event.empty()) return;
    entries_.push_back({*time, {format_duration(*time - beginning_), step, std::move(event)}});
  }

  void add_start(const StartHistory& start) {
    const bool several = history_.starts.size() > 1;
    const std::string name =
        several ? fmt::format("(run {})", &start - history_.starts.data() + 1) : "(run)";
    prefix_ = several ? name + ' ' : "";
    const WallTime asked = beginning_ + start.at;
    if (start.refusal) return add(asked, name, with_cause("refused", start.refusal));
    if (!start.run || start.run->created_at > asked) add(asked, name, "waits for a slot");
    if (start.request)
      add(start.request->finished_at, name, std::string(name_of(start.request->status)));
    if (!start.run) return;
    add(start.run->created_at, name, "admitted");
    members_.clear();
    for (const StepHistory& step : start.steps) {
      members_[is_set(step.row.parent) ? step.row.parent : step.called_by].push_back(&step);
    }
    add_members({});
    add(start.run->finished_at, name, std::string(name_of(start.run->status)));
  }

  void add_members(StepKey of) {
    for (const StepHistory* step : members_[of]) {
      const std::string name = prefix_ + step->path;
      const bool passed = step->row.phase != Phase::kSkipped;
      if (passed) add(step->row.started_at, name, describe_step_start(*step));
      for (const AttemptRecord& attempt : step->attempts) add_attempt(name, *step, attempt);
      add_members(step->row.key);
      add(step->row.finished_at, name, describe_step_end(step->row));
    }
  }

  void add_attempt(const std::string& name, const StepHistory& step, const AttemptRecord& attempt) {
    if (attempt.number > 1 || attempt.finished_at != attempt.started_at) {
      add(attempt.started_at, name, fmt::format("attempt {} starts", attempt.number));
    }
    if (attempt.error) add_output(name, attempt);
    // The step's own end tells of the last one.
    const bool is_last = attempt.key == step.row.attempt && step.row.phase == Phase::kFailed;
    if (!attempt.error || is_last) return;
    add(attempt.finished_at, name,
        with_cause(fmt::format("attempt {} failed", attempt.number), attempt.error));
  }

  void add_output(const std::string& name, const AttemptRecord& attempt) {
    const auto output = history_.real_output.find(attempt.key);
    if (output == history_.real_output.end()) return;
    std::vector<std::string_view> lines;
    for (std::string_view rest = output->second; !rest.empty();) {
      lines.push_back(take_until(rest, '\n'));
    }
    for (const auto line : std::span(lines).last(std::min(lines.size(), kOutputLinesShown))) {
      add(attempt.finished_at, name, "| " + std::string(line));
    }
  }

  const CaseHistory& history_;
  WallTime beginning_;
  std::string prefix_;
  std::map<StepKey, std::vector<const StepHistory*>> members_;  ///< A child run's steps too.
  std::vector<Dated> entries_;
};

void read_steps_of_run(Database& db, const RunRecord& run, std::vector<StepHistory>& steps) {
  for (const StepKey key : store::steps_of(db, run.key)) {
    StepHistory& step = steps.emplace_back();
    step.row = store::get_step(db, key);
    step.path = run.label + step.row.name;
    step.called_by = run.parent_step;
    if (is_set(step.row.attempt)) step.attempts = store::attempts_of(db, key);
  }
}

}  // namespace

void CaseHistory::read_rows(Database& db, const Vault& vault) {
  for (StartHistory& start : starts) {
    start.run = store::find_run(db, start.id);
    if (start.run && is_request(start.run->status)) {
      start.request = std::exchange(start.run, std::nullopt);
    }
    if (!start.run) continue;
    start.output = reveal(vault, store::get_small_run_data(db, start.run->key).output);
    read_steps_of_run(db, *start.run, start.steps);
    for (const RunKey key : store::descendants(db, *start.run)) {
      const RunRecord child = store::get_run(db, key);
      if (&start == starts.data()) {
        gifts[child.label.substr(0, child.label.size() - 1)]["input"] =
            reveal(vault, store::get_run_data(db, key).input);
      }
      if (!stand_ins.contains(child.version)) read_steps_of_run(db, child, start.steps);
    }
  }
}

std::vector<TimelineEntry> CaseHistory::timeline(WallTime beginning) const {
  return TimelineBuilder(*this, beginning).build();
}

}  // namespace flow
