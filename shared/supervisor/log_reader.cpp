#include "shared/supervisor/log_reader.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "shared/base/error.hpp"
#include "shared/supervisor/attempt_file.hpp"

namespace flow {
namespace {

constexpr std::size_t kFirstLogRead = std::size_t{4} << 10;
constexpr std::size_t kLargestLogRead = std::size_t{256} << 10;
/// Moving a record this small up to its predecessor is cheaper than passing it on alone.
constexpr std::size_t kLargestMergedRecord = std::size_t{16} << 10;

class RecordReader final : public LogReader {
 public:
  explicit RecordReader(std::string log) : buffer_(std::move(log)), filled_(buffer_.size()) {}
  explicit RecordReader(Fd file) : file_(std::move(file)), buffer_(kFirstLogRead, '\0') {}

  std::optional<LogChunk> next() override {
    if (!has_more()) return std::nullopt;
    if (record_.is_mask_line) return next_mask_line();
    const OutputStream stream = record_.stream;
    const std::optional<WallTime> time = clock_;
    char* const start = &buffer_[used_];
    std::size_t size = take_payload().size();
    while (find_payload() && record_.stream == stream && !record_.is_mask_line &&
           record_.size <= kLargestMergedRecord && (!splits_by_time_ || clock_ == time)) {
      const std::string_view more = take_payload();
      std::memmove(start + size, more.data(), more.size());
      size += more.size();
    }
    return LogChunk{stream, {start, size}, time};
  }

 private:
  bool has_more() { return find_payload() || (refill() && find_payload()); }

  std::optional<LogChunk> next_mask_line() {
    while (record_.size > 0) {
      if (!has_more()) return std::nullopt;
      const std::string_view part = take_payload();
      if (sealed_line_.size() <= kLargestLogRead) sealed_line_ += part;
    }
    const std::string sealed = std::exchange(sealed_line_, {});
    mask_line_ = (mask_line_keys_ ? mask_line_keys_->open(sealed) : std::nullopt)
                     .value_or(std::string(kHiddenMaskLine));
    return LogChunk{record_.stream, mask_line_, clock_};
  }

  [[nodiscard]] std::string_view unread() const { return {&buffer_[used_], filled_ - used_}; }

  /// Steps over heads. False where the buffer holds no more of the log.
  bool find_payload() {
    while (record_.size == 0) {
      const std::optional<RecordHead> head = RecordHead::parse(unread());
      if (!head) return false;
      record_ = *head;
      if (head->clock) clock_ = head->clock;
      if (clock_) *clock_ += head->later;
      used_ += kRecordHeadBytes;
    }
    return used_ < filled_;
  }

  std::string_view take_payload() {
    const std::string_view payload = unread().substr(0, record_.size);
    used_ += payload.size();
    record_.size -= static_cast<std::uint32_t>(payload.size());
    return payload;
  }

  bool refill() {
    if (!file_) return false;
    if (filled_ == buffer_.size()) buffer_.resize(std::min(filled_ * 8, kLargestLogRead));
    offset_ += std::exchange(used_, 0);
    const ssize_t count =
        ::pread(file_.get(), buffer_.data(), buffer_.size(), static_cast<off_t>(offset_));
    if (count < 0)
      throw unavailable("Cannot read a log: " + std::generic_category().message(errno));
    filled_ = static_cast<std::size_t>(count);
    return filled_ > 0;
  }

  Fd file_;
  std::uint64_t offset_ = kLogStart;  ///< Of the buffer in the file.
  std::string buffer_;
  std::size_t filled_ = 0;
  std::size_t used_ = 0;
  RecordHead record_;              ///< Its size counts what is still to come.
  std::optional<WallTime> clock_;  ///< The time of that record.
  std::string sealed_line_;        ///< As much of it as has been read.
  std::string mask_line_;
};

}  // namespace

std::unique_ptr<LogReader> read_inline_log(std::string log) {
  return std::make_unique<RecordReader>(std::move(log));
}

std::unique_ptr<LogReader> read_log_file(Fd file) {
  return std::make_unique<RecordReader>(std::move(file));
}

}  // namespace flow
