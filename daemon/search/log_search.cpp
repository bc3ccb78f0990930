#include "daemon/search/log_search.hpp"

#include <algorithm>

namespace flow {
namespace {

/// A longer line is searched in parts.
constexpr std::size_t kLongestSearchedLine = std::size_t{1} << 20;
constexpr std::size_t kLongestShownLine = 1000;

std::string shown_part_of(const LinePattern::Found& found) {
  if (found.line.size() <= kLongestShownLine) return std::string(found.line);
  const auto column = static_cast<std::size_t>(found.match.data() - found.line.data());
  const std::size_t start = column - std::min(column, kLongestShownLine / 4);
  return (start > 0 ? "…" : "") + std::string(found.line.substr(start, kLongestShownLine)) +
         (start + kLongestShownLine < found.line.size() ? "…" : "");
}

}  // namespace

bool LogSearch::feed(const LogChunk& chunk) {
  OpenLine& open = open_.at(static_cast<std::size_t>(chunk.stream));
  std::string_view rest = chunk.bytes;
  fed_ += rest.size();
  if (!open.text.empty()) {
    const std::string_view more = rest.substr(0, std::min(rest.find('\n'), rest.size()) + 1);
    open.text += more;
    rest.remove_prefix(more.size());
    if (more.ends_with('\n') || open.text.size() >= kLongestSearchedLine) close_line(chunk.stream);
  }
  const std::size_t whole = rest.rfind('\n') + 1;
  if (fed_ > from_) search({chunk.stream, rest.substr(0, whole), chunk.time}, fed_ - rest.size());
  rest.remove_prefix(whole);
  if (!rest.empty()) open = {std::string(rest), fed_ - rest.size(), chunk.time};
  return matches_.size() < most_;
}

void LogSearch::close_line(OutputStream stream) {
  OpenLine& open = open_.at(static_cast<std::size_t>(stream));
  search({stream, open.text, open.time}, open.offset);
  open.text.clear();
}

void LogSearch::search(const LogChunk& lines, std::uint64_t offset) {
  const auto offset_of = [&](std::string_view part) {
    return offset + static_cast<std::uint64_t>(part.data() - lines.bytes.data());
  };
  for (std::string_view rest = lines.bytes; !rest.empty() && matches_.size() < most_;) {
    const auto found = pattern_.find(rest);
    if (!found) return;
    rest = {found->line.end() + (found->line.end() != rest.end() ? 1 : 0), rest.end()};
    if (offset_of(found->line) < from_) continue;
    LogMatch& match = matches_.emplace_back(source_);
    match.stream = lines.stream == OutputStream::kStdout ? "stdout" : "stderr";
    match.time = lines.time;
    match.line_offset = offset_of(found->line);
    match.offset = offset_of(found->match);
    match.length = found->match.size();
    match.text = shown_part_of(*found);
  }
}

std::vector<LogMatch> LogSearch::finish() {
  close_line(OutputStream::kStdout);
  close_line(OutputStream::kStderr);
  std::ranges::sort(matches_, {}, &LogMatch::line_offset);
  return std::move(matches_);
}

}  // namespace flow
