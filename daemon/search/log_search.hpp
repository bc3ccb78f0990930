#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "daemon/search/line_pattern.hpp"
#include "shared/protocol/log_search.hpp"
#include "shared/supervisor/log_reader.hpp"

namespace flow {

/// Finds the matching lines of one log, in bounded memory. Each stream has its own lines, however
/// the two are interleaved.
class LogSearch {
 public:
  /// Each match is a copy of `source` with the rest filled in. Lines that start before the offset
  /// `from` are passed over.
  LogSearch(const LinePattern& pattern, LogMatch source, std::uint64_t from, std::size_t most)
      : pattern_(pattern), source_(std::move(source)), from_(from), most_(most) {}

  /// False once it has enough.
  bool feed(const LogChunk& chunk);
  /// In order of offset.
  std::vector<LogMatch> finish();

 private:
  /// A line whose end is yet to come.
  struct OpenLine {
    std::string text;
    std::uint64_t offset = 0;
    std::optional<WallTime> time;
  };

  void search(const LogChunk& lines, std::uint64_t offset);
  void close_line(OutputStream stream);

  const LinePattern& pattern_;
  LogMatch source_;
  std::uint64_t from_;
  std::size_t most_;
  std::uint64_t fed_ = 0;
  std::array<OpenLine, 2> open_;
  std::vector<LogMatch> matches_;
};

}  // namespace flow
