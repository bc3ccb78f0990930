#include "cli/attach/live_steps.hpp"

#include <algorithm>
#include <array>

#include "cli/render/describe.hpp"
#include "cli/render/text.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostLiveLines = 8;

std::string_view spinner_frame(WallTime now) {
  static constexpr std::array kFrames{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  return kFrames.at(static_cast<std::size_t>(now.time_since_epoch().count() / 100) %
                    kFrames.size());
}

std::string live_detail(const StepView& step, WallTime now) {
  if (step.status != Status::kRunning) return describe_wait(step, now);
  std::string detail = elapsed_text(step, now);
  if (step.progress) return describe_progress(*step.progress) + "  " + detail;
  if (!step.attempts.empty() && step.attempts.back().number > 1) {
    detail += "  attempt " + std::to_string(step.attempts.back().number);
  }
  const std::string job = describe_job(step);
  return job.empty() ? detail : detail + "  " + job;
}

}  // namespace

void LiveSteps::update(const std::string& label, const StepView& step) {
  const std::int64_t id = step.id.value_or(0);
  if (has_ended(step.status) || step.status == Status::kPending) {
    entries_.erase(id);
  } else {
    entries_[id] = {label, step};
  }
}

bool LiveSteps::busy() const {
  return std::ranges::any_of(
      entries_, [](const auto& placed) { return placed.second.step.status == Status::kRunning; });
}

std::vector<std::string> LiveSteps::lines(const Terminal& terminal, WallTime now) const {
  const std::size_t most = std::clamp<std::size_t>(terminal.height / 2, 1, kMostLiveLines);
  const std::size_t room = std::max<std::size_t>(terminal.width, 4) - 3;
  std::vector<std::string> shown;
  for (const auto& [id, entry] : entries_) {
    if (shown.size() + 1 == most && entries_.size() > most) {
      const std::string rest = "and " + std::to_string(entries_.size() - shown.size()) + " more";
      shown.push_back("  " + terminal.paint(clip(rest, room), Colour::kDim));
      break;
    }
    const Status status = entry.step.status;
    const std::string label = clip(printable(entry.label), room / 2);
    const std::string detail = printable("  " + live_detail(entry.step, now));
    std::string line = terminal.paint(status == Status::kRunning ? spinner_frame(now) : "…",
                                      status_colour(status));
    line.append(" ").append(label);
    shown.push_back(line + terminal.paint(clip(detail, room - display_width(label)), Colour::kDim));
  }
  return shown;
}

}  // namespace flow
