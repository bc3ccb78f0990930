#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "shared/os/file.hpp"
#include "shared/os/processes.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/log_reader.hpp"

// An attempt's file. Supervisors outlive upgrades, so a change here needs a new version.
//
//   0    "flow-attempt 2\n", then the SupervisorRecord and a newline: written before the command
//        starts
//   144  two numbers, or zeros: the pid of a command that is in its caller's session, and a time
//        at which it had that pid
//   160  the seal, zeros until the attempt ends: a checksum, where the log ends, the result's size,
//        and the result itself where it fits, which thus needs no new space on a full disk
//   512  the log: records of a tag ('O' or 'E'), a 32-bit length and that many masked bytes
//        then, after the tag 'R', a result that did not fit in the seal
//
// A record with the tag 'o' or 'e' is an encrypted `::add-mask::` line. One with the tag 'T' has no
// bytes, and its number sets the log's clock, in seconds since 1970. Most records have a head of
// another form, which adds a time at no cost in size. Its first byte has the top bit set, then a
// bit for stderr, and the high 6 bits of the milliseconds by which the clock moves on. Its number
// has the other 12 of those above a 20-bit length. Version 1 has none of these, and a shorter
// result.
namespace flow {

inline constexpr std::size_t kLogStart = 512;
inline constexpr std::size_t kRecordHeadBytes = 5;

struct RecordHead {
  OutputStream stream = OutputStream::kStdout;
  std::uint32_t size = 0;
  bool is_mask_line = false;
  std::optional<WallTime> clock;  ///< It sets the log's clock.
  Duration later{};               ///< It moves the clock on.

  /// Nothing where `bytes` start with no whole head.
  static std::optional<RecordHead> parse(std::string_view bytes);
};

/// The supervisor's side.
class AttemptWriter {
 public:
  explicit AttemptWriter(Fd file) : file_(std::move(file)) {}

  // These two throw std::system_error, and leave the file as it was.
  void begin(const SupervisorRecord& supervisor);
  /// `time` is when it was printed; none in a log that has no times.
  void append(OutputStream stream, std::string_view bytes, std::optional<WallTime> time,
              bool is_mask_line = false);

  /// Adds SupervisorRecord::command, as far as the disk allows.
  void note_command(pid_t command) const;

  /// Closes the file as that of an attempt that never began. Gives whether it could.
  bool take_back();

  /// Makes what is written visible on other machines.
  void flush() const;

  /// Stores the result as far as the disk allows, gives it the log if that is small, and closes
  /// the file.
  void finish(AttemptResult& result);

 private:
  void write_record(std::string_view head, std::string_view bytes, std::optional<WallTime> time);

  Fd file_;
  std::uint64_t log_end_ = kLogStart;
  std::optional<WallTime> clock_;  ///< As a reader has it at the log's end.
  std::string small_log_;
};

struct AttemptContents {
  bool begun = false;
  std::optional<SupervisorRecord>
      supervisor;  ///< Missing from a file that is damaged, or of a later version.
  std::optional<AttemptResult> result;
};

// In the rest, a `file` of -1 stands for one that is absent. They throw std::system_error where a
// file cannot be read, and have then not changed it, unless to seal it.

/// Any content is safe to read.
AttemptContents read_attempt(int file);
std::optional<SupervisorRecord> read_supervisor(int file);

/// How far the log has come, from the start of a record on. It never takes in the result.
std::uint64_t end_of_whole_records(int file, std::uint64_t from);

/// Gives `result` to an attempt whose supervisor will write no more, and its log to the result.
void seal_attempt(int file, AttemptResult& result);

/// Strips a file of its result, which is not masked. Gives the size of the log that remains.
std::uint64_t strip_result(int file);

/// Fewer bytes at the file's end.
std::string read_at(int file, std::uint64_t offset, std::size_t size);

}  // namespace flow
