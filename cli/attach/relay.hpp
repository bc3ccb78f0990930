#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace flow {

/// Passes attempts' output on. Where several may write at once, each whole line gets its step's
/// name in front; any other output is passed byte for byte.
class OutputRelay {
 public:
  using Writer = std::function<void(bool is_stderr, std::string_view bytes)>;

  /// A line that outgrows this is passed on in parts, and broken only if another step cuts in.
  static constexpr std::size_t kMaxHeldBytes = std::size_t{64} << 10U;

  explicit OutputRelay(Writer writer) : writer_(std::move(writer)) {}

  /// Before the attempt's output; harmless when repeated.
  void set_prefix(std::int64_t attempt, std::string prefix);
  void write(std::int64_t attempt, bool is_stderr, std::string_view bytes);
  /// Passes on a last line that has no newline.
  void end(std::int64_t attempt);
  void end_all();

 private:
  struct Prefixed {
    std::string prefix;
    std::array<std::string, 2> held;
  };

  void emit(std::int64_t attempt, const std::string& prefix, bool is_stderr, std::string_view text);

  static constexpr std::int64_t kNoAttempt = -1;

  Writer writer_;
  std::map<std::int64_t, Prefixed> prefixed_;
  std::array<std::int64_t, 2> mid_line_{kNoAttempt, kNoAttempt};  ///< Who, for each stream.
};

}  // namespace flow
