#include "cli/attach/relay.hpp"

namespace flow {

void OutputRelay::set_prefix(std::int64_t attempt, std::string prefix) {
  prefixed_[attempt].prefix = std::move(prefix);
}

void OutputRelay::write(std::int64_t attempt, bool is_stderr, std::string_view bytes) {
  const auto found = prefixed_.find(attempt);
  if (found == prefixed_.end()) {
    writer_(is_stderr, bytes);
    return;
  }
  std::string& held = found->second.held.at(is_stderr ? 1 : 0);
  const std::size_t newline = bytes.rfind('\n');
  std::size_t ready = newline == std::string_view::npos ? 0 : held.size() + newline + 1;
  held += bytes;
  if (held.size() - ready > kMaxHeldBytes) ready = held.size();
  if (ready == 0) return;
  emit(attempt, found->second.prefix, is_stderr, std::string_view(held).substr(0, ready));
  held.erase(0, ready);
  held.shrink_to_fit();
}

void OutputRelay::emit(std::int64_t attempt, const std::string& prefix, bool is_stderr,
                       std::string_view text) {
  std::int64_t& mid_line = mid_line_.at(is_stderr ? 1 : 0);
  std::string lines = mid_line == kNoAttempt || mid_line == attempt ? "" : "\n";
  while (!text.empty()) {
    if (mid_line != attempt) lines += prefix;
    const std::size_t newline = text.find('\n');
    const std::size_t length = newline == std::string_view::npos ? text.size() : newline + 1;
    lines += text.substr(0, length);
    text.remove_prefix(length);
    mid_line = newline == std::string_view::npos ? attempt : kNoAttempt;
  }
  writer_(is_stderr, lines);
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
