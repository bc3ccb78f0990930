#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "cli/render/ci.hpp"

namespace flow {

/// Passes attempts' output on. Where several may write at once, each whole line gets its step's
/// name in front; any other output is passed byte for byte.
///
/// On GitHub Actions a workflow command, such as `::add-mask::`, works only at a line's start, so
/// it gets no name. Those that would act on other steps' lines do get one, which makes them plain
/// text.
class OutputRelay {
 public:
  using Writer = std::function<void(bool is_stderr, std::string_view bytes)>;

  /// A line that outgrows this is passed on in parts, and broken only if another step cuts in.
  static constexpr std::size_t kMaxHeldBytes = std::size_t{64} << 10U;
  static constexpr std::size_t kMaxHeldCommandBytes = std::size_t{1} << 20U;

  explicit OutputRelay(Writer writer, bool on_github = runs_on_github_actions())
      : writer_(std::move(writer)), on_github_(on_github) {}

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
    std::array<bool, 2> is_partly_passed{};  ///< What is held is the rest of a line.
    std::string resume_token;                ///< While the step has stopped its commands.
  };

  void pass_unprefixed(std::int64_t attempt, bool is_stderr, std::string_view bytes);
  void emit(std::int64_t attempt, Prefixed& step, bool is_stderr, std::string_view text);
  [[nodiscard]] bool starts_with_command(std::string_view text) const;
  static bool lets_command_through(Prefixed& step, std::string_view line);

  static constexpr std::int64_t kNoAttempt = -1;

  Writer writer_;
  bool on_github_;
  std::map<std::int64_t, Prefixed> prefixed_;
  std::array<std::int64_t, 2> mid_line_{kNoAttempt, kNoAttempt};  ///< Who, for each stream.
};

}  // namespace flow
