#include "cli/attach/relay.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace flow {

void OutputRelay::set_prefix(std::int64_t attempt, std::string prefix) {
  prefixed_[attempt].prefix = std::move(prefix);
}

void OutputRelay::write(std::int64_t attempt, bool is_stderr, std::string_view bytes) {
  const auto found = prefixed_.find(attempt);
  if (found == prefixed_.end()) {
    pass_unprefixed(attempt, is_stderr, bytes);
    return;
  }
  std::string& held = found->second.held.at(is_stderr ? 1 : 0);
  const std::size_t newline = bytes.rfind('\n');
  std::size_t ready = newline == std::string_view::npos ? 0 : held.size() + newline + 1;
  held += bytes;
  const std::string_view rest = std::string_view(held).substr(ready);
  if (rest.size() > kMaxHeldBytes &&
      (rest.size() > kMaxHeldCommandBytes || !starts_with_command(rest))) {
    ready = held.size();
  }
  if (ready == 0) return;
  emit(attempt, found->second, is_stderr, std::string_view(held).substr(0, ready));
  held.erase(0, ready);
  held.shrink_to_fit();
}

void OutputRelay::pass_unprefixed(std::int64_t attempt, bool is_stderr, std::string_view bytes) {
  if (on_github_ && !bytes.empty()) {
    std::int64_t& mid_line = mid_line_.at(is_stderr ? 1 : 0);
    // After `2>&1`, the other stream's unfinished line would be in front of a command too.
    const bool follows_another =
        mid_line != attempt &&
        (mid_line != kNoAttempt || mid_line_.at(is_stderr ? 0 : 1) != kNoAttempt);
    if (follows_another && starts_with_command(bytes)) writer_(is_stderr, "\n");
    // Blanks may come before a command.
    if (const auto end = bytes.find_last_not_of(" \t"); end != std::string_view::npos)
      mid_line = bytes[end] == '\n' ? kNoAttempt : attempt;
  }
  writer_(is_stderr, bytes);
}

void OutputRelay::emit(std::int64_t attempt, Prefixed& step, bool is_stderr,
                       std::string_view text) {
  std::int64_t& mid_line = mid_line_.at(is_stderr ? 1 : 0);
  bool& is_rest = step.is_partly_passed.at(is_stderr ? 1 : 0);
  std::string lines = mid_line == kNoAttempt || mid_line == attempt ? "" : "\n";
  while (!text.empty()) {
    const std::size_t newline = text.find('\n');
    const std::string_view line = text.substr(0, std::min(newline, text.size() - 1) + 1);
    if (on_github_ && !is_rest && lets_command_through(step, line)) {
      // After `2>&1`, the other stream's unfinished line would be in front of it.
      if (lines.empty() && mid_line_.at(is_stderr ? 0 : 1) != kNoAttempt) lines += '\n';
    } else if (mid_line != attempt) {
      lines += step.prefix;
    }
    lines += line;
    text.remove_prefix(line.size());
    is_rest = newline == std::string_view::npos;
    mid_line = is_rest ? attempt : kNoAttempt;
  }
  writer_(is_stderr, lines);
}

bool OutputRelay::starts_with_command(std::string_view text) const {
  return on_github_ && !workflow_command_name(text.substr(0, text.find('\n'))).empty();
}

// Groups do not nest, and would fold other steps' lines away. `stop-commands` would stop other
// steps' masks, so it is carried out here, for its own step alone.
bool OutputRelay::lets_command_through(Prefixed& step, std::string_view line) {
  const std::string name = absl::AsciiStrToLower(std::string(workflow_command_name(line)));
  if (!step.resume_token.empty()) {
    if (name == step.resume_token) step.resume_token.clear();
    return false;
  }
  if (name == "stop-commands") {
    step.resume_token = absl::AsciiStrToLower(std::string(line.substr(line.rfind("::") + 2)));
    absl::StripTrailingAsciiWhitespace(&step.resume_token);
    return false;
  }
  return !name.empty() && name != "group" && name != "endgroup";
}

void OutputRelay::end(std::int64_t attempt) {
  const auto found = prefixed_.find(attempt);
  if (found == prefixed_.end()) return;
  for (const std::size_t stream : {0U, 1U}) {
    if (!found->second.held.at(stream).empty() || mid_line_.at(stream) == attempt) {
      write(attempt, stream == 1, "\n");
    }
  }
  prefixed_.erase(found);
}

void OutputRelay::end_all() {
  while (!prefixed_.empty()) end(prefixed_.begin()->first);
}

}  // namespace flow
