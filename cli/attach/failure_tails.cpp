#include "cli/attach/failure_tails.hpp"

#include <ranges>

#include "cli/render/text.hpp"

namespace flow {

// The value in an `::add-mask::` line is for GitHub's runner alone, which masks nothing in a file.
void FailureTails::Tail::add(const std::vector<OutputPiece>& pieces) {
  for (const OutputPiece& piece : pieces) {
    text += piece.mask_line.empty() ? piece.text : kHiddenMaskLine;
  }
  // One byte more shows whether the first line is whole.
  if (text.size() > kKeptBytes) text.erase(0, text.size() - kKeptBytes - 1);
}

void FailureTails::on_event(const ProgressEvent& event) {
  if (const auto* started = std::get_if<AttemptStartedEvent>(&event)) {
    tails_[started->attempt].label = started->step;
  }
  const auto* ended = std::get_if<AttemptEndedEvent>(&event);
  if (ended == nullptr) return;
  Tail& tail = tails_[ended->attempt];
  std::vector<OutputPiece> pieces;
  for (MaskLineFinder& finder : tail.mask_finders) finder.finish(pieces);
  tail.add(pieces);
  if (ended->result.status != Status::kFailed) tails_.erase(ended->attempt);
}

void FailureTails::on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) {
  Tail& tail = tails_[attempt];
  std::vector<OutputPiece> pieces;
  tail.mask_finders.at(is_stderr ? 1 : 0).feed(bytes, pieces);
  tail.add(pieces);
}

std::string FailureTails::of_attempt(std::int64_t attempt) const {
  const auto found = tails_.find(attempt);
  if (found == tails_.end()) return "";
  const std::string_view lines = last_lines(found->second.text, kKeptBytes);
  return plain_output(lines.empty() ? found->second.text : lines);
}

std::string FailureTails::of_step(const std::string& label) const {
  for (const auto& [attempt, tail] : tails_ | std::views::reverse) {
    if (!tail.label.starts_with(label)) continue;
    const std::string_view rest = std::string_view(tail.label).substr(label.size());
    if (rest.empty() || rest.front() == '/' || rest.front() == '[') return of_attempt(attempt);
  }
  return "";
}

std::string FailureTails::of_last_try(const StepView& step) const {
  if (!step.child_run_id.empty()) return of_step(step.name);
  return step.attempts.empty() ? "" : of_attempt(step.attempts.back().id);
}

}  // namespace flow
