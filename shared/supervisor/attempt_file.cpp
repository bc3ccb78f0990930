#include "shared/supervisor/attempt_file.hpp"

#include <endian.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

constexpr std::string_view kAttemptMagic = "flow-attempt 2\n";
constexpr std::string_view kFirstAttemptMagic = "flow-attempt 1\n";
/// By stream, and then again for mask lines.
constexpr std::string_view kRecordTags = "OEoe";
constexpr char kClockTag = 'T';
constexpr unsigned kTimedBit = 0x80;
constexpr unsigned kTimedStderrBit = 0x40;
constexpr unsigned kTimedSizeBits = 20;
constexpr unsigned kLowTimeBits = 32 - kTimedSizeBits;
constexpr Duration kLongestClockStep{(kTimedStderrBit << kLowTimeBits) - 1};
constexpr std::size_t kCommandStart = 144;
constexpr std::size_t kSealStart = 160;
constexpr std::size_t kSealNumbersBytes = 24;
constexpr std::size_t kResultRoomInSeal = kLogStart - kSealStart - kSealNumbersBytes;
constexpr std::uint64_t kLargestStoredResult = 4 * kMaxOutputBytes;

std::string record_head(unsigned tag, std::uint64_t number) {
  std::string head(kRecordHeadBytes, static_cast<char>(tag));
  const std::uint32_t little = htole32(static_cast<std::uint32_t>(number));
  std::memcpy(&head[1], &little, sizeof little);
  return head;
}

std::string timed_record_head(OutputStream stream, std::size_t size, Duration later) {
  const auto ms = static_cast<std::uint32_t>(later.count());
  return record_head(
      kTimedBit | (stream == OutputStream::kStderr ? kTimedStderrBit : 0) | ms >> kLowTimeBits,
      std::uint64_t{ms} << kTimedSizeBits | size);
}

/// FNV-1a: it only has to notice a write that a crash left in part.
std::int64_t seal_checksum(std::uint64_t log_end, std::string_view result) {
  std::uint64_t hash = 0xCBF29CE484222325U ^ log_end;
  for (const char byte : result) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3U;
  return static_cast<std::int64_t>(hash);
}

/// On failure errno says why.
bool write_parts_at(int file, std::uint64_t offset, std::string_view head, std::string_view body) {
  while (!head.empty() || !body.empty()) {
    const std::array<iovec, 2> parts{{{const_cast<char*>(head.data()), head.size()},
                                      {const_cast<char*>(body.data()), body.size()}}};
    const ssize_t count = ::pwritev(file, parts.data(), parts.size(), static_cast<off_t>(offset));
    if (count < 0) return false;
    const auto written = static_cast<std::size_t>(count);
    const std::size_t of_head = std::min(written, head.size());
    head.remove_prefix(of_head);
    body.remove_prefix(written - of_head);
    offset += written;
  }
  return true;
}

void cut_attempt_file(int file, std::uint64_t size) {
  std::ignore = ::ftruncate(file, static_cast<off_t>(size));
}

/// Throws for errno, having taken back a write that failed half way.
[[noreturn]] void undo_attempt_write(int file, std::uint64_t size) {
  const int cause = errno;
  cut_attempt_file(file, size);
  throw std::system_error(cause, std::generic_category());
}

std::uint64_t attempt_file_size(int file) {
  struct stat status{};
  if (file >= 0 && ::fstat(file, &status) != 0) throw_errno("fstat");
  return static_cast<std::uint64_t>(status.st_size);
}

void write_seal(int file, std::uint64_t log_end, const AttemptResult& result) {
  std::string bytes = encode_result(result);
  if (bytes.size() > kResultRoomInSeal && !write_parts_at(file, log_end, "R", bytes)) {
    const std::string cause = "Cannot store the result: " + std::generic_category().message(errno);
    cut_attempt_file(file, log_end);
    bytes = encode_result(
        {.ending = Ending::kLogFailed, .detail = cause, .finished_at = result.finished_at});
  }
  WireWriter numbers;
  numbers.number(seal_checksum(log_end, bytes)).number(static_cast<std::int64_t>(log_end));
  numbers.number(static_cast<std::int64_t>(bytes.size()));
  const bool fits = bytes.size() <= kResultRoomInSeal;
  write_parts_at(file, kSealStart, numbers.take(), fits ? bytes : std::string_view());
  wipe(bytes);
}

bool is_known_header(std::string_view header) {
  return header.starts_with(kAttemptMagic) || header.starts_with(kFirstAttemptMagic);
}

std::optional<SupervisorRecord> supervisor_in(std::string_view header) {
  if (!is_known_header(header)) return std::nullopt;
  const std::string_view line = header.substr(kAttemptMagic.size());
  std::optional<SupervisorRecord> supervisor =
      SupervisorRecord::parse(line.substr(0, line.find('\n')));
  if (supervisor && header.size() == kSealStart && header[kCommandStart - 1] == '\0') {
    WireReader numbers(header.substr(kCommandStart));
    supervisor->command = static_cast<pid_t>(numbers.number());
    supervisor->command_alive_at = static_cast<std::uint64_t>(numbers.number());
  }
  return supervisor;
}

struct AttemptSeal {
  std::uint64_t log_end;
  AttemptResult result;
};

std::optional<AttemptSeal> read_seal(int file) {
  const std::string seal = read_at(file, kSealStart, kLogStart - kSealStart);
  WireReader numbers(seal);
  const std::int64_t checksum = numbers.number();
  const auto log_end = static_cast<std::uint64_t>(numbers.number());
  const auto size = static_cast<std::uint64_t>(numbers.number());
  if (!numbers.ok() || size > kLargestStoredResult) return std::nullopt;
  if (log_end < kLogStart || log_end > attempt_file_size(file)) return std::nullopt;
  const std::string bytes = size <= kResultRoomInSeal ? seal.substr(kSealNumbersBytes, size)
                                                      : read_at(file, log_end + 1, size);
  std::optional<AttemptResult> result = decode_result(bytes);
  if (!result || checksum != seal_checksum(log_end, bytes)) return std::nullopt;
  return AttemptSeal{log_end, std::move(*result)};
}

/// For a file with no seal. Its last record may be cut short.
std::uint64_t scan_for_log_end(int file) {
  const std::uint64_t end = end_of_whole_records(file, kLogStart);
  return RecordHead::parse(read_at(file, end, kRecordHeadBytes)) ? attempt_file_size(file) : end;
}

void attach_small_log(int file, std::uint64_t log_end, AttemptResult& result) {
  const std::uint64_t size = log_end - kLogStart;
  if (size <= kMaxInlineLogBytes) result.inline_log = read_at(file, kLogStart, size);
}

}  // namespace

std::optional<RecordHead> RecordHead::parse(std::string_view bytes) {
  if (bytes.size() < kRecordHeadBytes) return std::nullopt;
  std::uint32_t little = 0;
  std::memcpy(&little, &bytes[1], sizeof little);
  const std::uint32_t number = le32toh(little);
  if (const unsigned first = static_cast<unsigned char>(bytes[0]); first >= kTimedBit) {
    return RecordHead{
        .stream = (first & kTimedStderrBit) != 0 ? OutputStream::kStderr : OutputStream::kStdout,
        .size = number % (1U << kTimedSizeBits),
        .later = Duration((first % kTimedStderrBit) << kLowTimeBits | number >> kTimedSizeBits)};
  }
  if (bytes[0] == kClockTag) return RecordHead{.clock = WallTime(std::chrono::seconds(number))};
  const std::size_t tag = kRecordTags.find(bytes[0]);
  if (tag == std::string_view::npos) return std::nullopt;
  return RecordHead{static_cast<OutputStream>(tag % 2), number, tag >= 2};
}

void AttemptWriter::begin(const SupervisorRecord& supervisor) {
  std::string header = std::string(kAttemptMagic) + supervisor.text() + '\n';
  header.resize(kLogStart);
  if (!write_parts_at(file_.get(), 0, header, {})) undo_attempt_write(file_.get(), 0);
}

void AttemptWriter::append(OutputStream stream, std::string_view bytes,
                           std::optional<WallTime> time, bool is_mask_line) {
  std::string head;
  if (time) {
    WallTime clock = clock_.value_or(WallTime{});
    if (*time < clock || *time - clock > kLongestClockStep) {
      clock = std::chrono::floor<std::chrono::seconds>(*time);
      head = record_head(kClockTag, static_cast<std::uint64_t>(clock.time_since_epoch() /
                                                               std::chrono::seconds(1)));
    }
    // What does not fit the timed form follows an empty record that has its time.
    const bool fits = !is_mask_line && bytes.size() >> kTimedSizeBits == 0;
    head += timed_record_head(stream, fits ? bytes.size() : 0, *time - clock);
    if (fits) return write_record(head, bytes, time);
  }
  head += record_head(kRecordTags[static_cast<int>(stream) + (is_mask_line ? 2 : 0)], bytes.size());
  write_record(head, bytes, time);
}

void AttemptWriter::write_record(std::string_view head, std::string_view bytes,
                                 std::optional<WallTime> time) {
  if (!write_parts_at(file_.get(), log_end_, head, bytes))
    undo_attempt_write(file_.get(), log_end_);
  log_end_ += head.size() + bytes.size();
  if (time) clock_ = time;
  if (log_end_ - kLogStart <= kMaxInlineLogBytes) small_log_.append(head).append(bytes);
}

void AttemptWriter::note_command(pid_t command) const {
  WireWriter numbers;
  numbers.number(command).number(static_cast<std::int64_t>(ticks_since_boot()));
  write_parts_at(file_.get(), kCommandStart, numbers.take(), {});
}

bool AttemptWriter::take_back() {
  if (::ftruncate(file_.get(), 0) != 0) return false;
  file_.reset();
  return true;
}

void AttemptWriter::flush() const { ::fdatasync(file_.get()); }

void AttemptWriter::finish(AttemptResult& result) {
  write_seal(file_.get(), log_end_, result);
  if (log_end_ - kLogStart <= kMaxInlineLogBytes) result.inline_log = std::move(small_log_);
  file_.reset();
}

AttemptContents read_attempt(int file) {
  const std::string header = read_at(file, 0, kSealStart);
  AttemptContents record{.begun = !header.empty(), .supervisor = supervisor_in(header)};
  if (!is_known_header(header)) return record;
  if (std::optional<AttemptSeal> seal = read_seal(file)) {
    attach_small_log(file, seal->log_end, seal->result);
    record.result = std::move(seal->result);
  }
  return record;
}

std::optional<SupervisorRecord> read_supervisor(int file) {
  return supervisor_in(read_at(file, 0, kSealStart));
}

std::uint64_t end_of_whole_records(int file, std::uint64_t from) {
  constexpr std::size_t kBlockBytes = 4096;
  const std::uint64_t size = attempt_file_size(file);
  std::uint64_t end = from;
  for (std::uint64_t start = 0; start != end;) {
    start = end;
    const std::string block = read_at(file, start, kBlockBytes);
    while (end - start < block.size()) {
      const auto head = RecordHead::parse(std::string_view(block).substr(end - start));
      if (!head || end + kRecordHeadBytes + head->size > size) break;
      end += kRecordHeadBytes + head->size;
    }
  }
  return end;
}

void seal_attempt(int file, AttemptResult& result) {
  const std::uint64_t log_end = scan_for_log_end(file);
  cut_attempt_file(file, log_end);
  // A result past a record that was cut short would be read as the rest of that record.
  write_seal(file, log_end, {.ending = result.ending, .detail = result.detail.substr(0, 200)});
  attach_small_log(file, log_end, result);
}

std::uint64_t strip_result(int file) {
  const std::optional<AttemptSeal> seal = read_seal(file);
  const std::uint64_t log_end = seal ? seal->log_end : scan_for_log_end(file);
  cut_attempt_file(file, log_end);
  write_parts_at(file, kSealStart, std::string(kLogStart - kSealStart, '\0'), {});
  return log_end - kLogStart;
}

std::string read_at(int file, std::uint64_t offset, std::size_t size) {
  if (file < 0) return {};
  std::string bytes(size, '\0');
  std::size_t filled = 0;
  // A read that meets a bad block stops short, and only the next one fails.
  while (filled < size) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(file, &bytes[filled], size - filled, static_cast<off_t>(offset + filled)));
    if (count < 0) throw_errno("read");
    if (count == 0) break;
    filled += static_cast<std::size_t>(count);
  }
  bytes.resize(filled);
  return bytes;
}

}  // namespace flow
