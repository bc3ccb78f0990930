#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/ids.hpp"
#include "shared/supervisor/mask_lines.hpp"

namespace flow {

enum class OutputStream : std::uint8_t { kStdout, kStderr };

struct LogChunk {
  OutputStream stream = OutputStream::kStdout;
  std::string_view bytes;        ///< Valid until the next call of the reader.
  std::optional<WallTime> time;  ///< When its first byte was printed. A log from 1.0 has no times.
};

/// Reads an attempt's masked output in order, in bounded memory.
class LogReader {
 public:
  virtual ~LogReader() = default;
  /// Nothing at the present end; a running attempt's log may have more later. Throws Error.
  virtual std::optional<LogChunk> next() = 0;

  /// From here on, an `::add-mask::` line that was sealed for these keys comes with its value, in
  /// one chunk. That is only for the run's owner, whose flowctl passes it on to GitHub's runner.
  void reveal_mask_lines(const MaskLineKeys& keys) { mask_line_keys_ = keys; }

  /// From here on, all the bytes of a chunk have its time. That makes for more and smaller chunks.
  void split_by_time() { splits_by_time_ = true; }

 protected:
  bool splits_by_time_ = false;
  std::optional<MaskLineKeys> mask_line_keys_;
};

/// Over AttemptResult::inline_log.
std::unique_ptr<LogReader> read_inline_log(std::string log);

/// Over an attempt's file.
std::unique_ptr<LogReader> read_log_file(Fd file);

/// The logs that are in files, of running and ended attempts alike. Safe from any thread.
class LogFiles {
 public:
  virtual ~LogFiles() = default;
  /// Null where there is no file: not yet, or no longer, as the log has moved into the database.
  /// An open reader goes on to give the whole log whatever happens to the file.
  [[nodiscard]] virtual std::unique_ptr<LogReader> open(const AttemptId& id,
                                                        ExecutorKind executor) const = 0;
  virtual void remove(const AttemptId& id, ExecutorKind executor) const = 0;
};

}  // namespace flow
