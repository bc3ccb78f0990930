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

std::string live_detail(const Json& step, WallTime now) {
  if (member_text(step, "status") != "RUNNING") return describe_wait(step, now);
  std::string detail = elapsed_text(step, now);
  const Json& progress = member(step, "progress");
  if (!progress.is_null()) {
    return member_text(progress, "done") + '/' + member_text(progress, "total") + "  " + detail;
  }
  const Json& attempts = member(step, "attempts");
  if (attempts.empty()) return detail;
  if (attempts.back().value("number", 1) > 1) {
    detail += "  attempt " + member_text(attempts.back(), "number");
  }
  const std::string job = describe_job(step);
  return job.empty() ? detail : detail + "  " + job;
}

}  // namespace

void LiveSteps::update(const std::string& label, const Json& step) {
  const std::string status = member_text(step, "status");
  const auto id = step.at("id").get<std::int64_t>();
  if (has_ended(status) || status == "PENDING") {
    entries_.erase(id);
  } else {
    entries_[id] = {label, step};
  }
}

bool LiveSteps::busy() const {
  return std::ranges::any_of(entries_, [](const auto& placed) {
    return member_text(placed.second.step, "status") == "RUNNING";
  });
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
    const std::string status = member_text(entry.step, "status");
    const std::string label = clip(printable(entry.label), room / 2);
    const std::string detail = printable("  " + live_detail(entry.step, now));
    std::string line =
        terminal.paint(status == "RUNNING" ? spinner_frame(now) : "…", status_colour(status));
    line.append(" ").append(label);
    shown.push_back(line + terminal.paint(clip(detail, room - display_width(label)), Colour::kDim));
  }
  return shown;
}

}  // namespace flow
