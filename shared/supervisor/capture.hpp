#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/masker.hpp"

namespace flow {

/// Carries a command's stdout and stderr from their pipes, through masking, to the attempt's file.
/// Once the log has ended or failed it still empties the pipes, so that no writer blocks or dies.
class Capture {
 public:
  Capture(const AttemptSpec& spec, AttemptWriter& writer) : spec_(spec), writer_(writer) {}

  /// Gives the command's end of a new pipe. Throws std::system_error.
  Fd open(OutputStream stream);

  /// To wait on; negative once it has no more writers.
  [[nodiscard]] int fd(OutputStream stream) const { return pipe_of(stream).source.get(); }
  [[nodiscard]] bool has_writers() const { return pipes_[0].source || pipes_[1].source; }

  /// After poll has reported `events` for the pipe. Gives whether the log grew.
  bool pump(OutputStream stream, short events);

  /// Stores what the pipes hold now, and ends the log.
  void end_log();

  /// Set where output was refused or could not be stored.
  [[nodiscard]] const std::optional<AttemptResult>& failure() const { return failure_; }
  [[nodiscard]] bool wrote_stderr() const { return wrote_stderr_; }
  /// Whether it has used more memory than an idle supervisor should keep.
  [[nodiscard]] bool was_heavy() const { return pipes_[0].widened || pipes_[1].widened; }

 private:
  struct Pipe {
    Fd source;
    std::optional<Masker> masker;
    bool widened = false;
  };

  [[nodiscard]] const Pipe& pipe_of(OutputStream stream) const {
    return pipes_[static_cast<std::size_t>(stream)];
  }
  Pipe& pipe_of(OutputStream stream) { return pipes_[static_cast<std::size_t>(stream)]; }

  std::size_t transfer(OutputStream stream, std::size_t most);
  void accept(OutputStream stream, std::string_view bytes);
  void store(OutputStream stream, std::string_view masked);

  const AttemptSpec& spec_;
  AttemptWriter& writer_;
  std::array<Pipe, 2> pipes_;
  std::optional<Masker> fresh_masker_;  ///< Built at the first output, which many steps never have.
  std::string masked_;
  std::int64_t accepted_bytes_ = 0;
  std::optional<AttemptResult> failure_;
  bool logging_ = true;
  bool wrote_stderr_ = false;
};

}  // namespace flow
