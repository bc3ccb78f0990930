#pragma once

#include <poll.h>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/mask_lines.hpp"
#include "shared/supervisor/masker.hpp"
#include "shared/supervisor/pass_through.hpp"

namespace flow {

/// Carries a command's stdout and stderr from their pipes, through masking, to the attempt's file.
/// Once the log has ended or failed it still empties the pipes, so that no writer blocks or dies.
///
/// What one round reads is stored by the next. By then any `::add-mask::` line that the command
/// wrote earlier has been read too, even if it is in the other pipe.
class Capture {
 public:
  Capture(const AttemptSpec& spec, AttemptWriter& writer) : spec_(spec), writer_(writer) {}

  /// Gives the command's end of a new pipe. Throws std::system_error.
  Fd open(OutputStream stream);

  /// In place of a pipe: a pseudo-terminal's master, which does not block.
  void read_terminal(OutputStream stream, Fd master);

  /// Also writes the stream, as it comes, to `destination`. The command then goes at its reader's
  /// pace, and loses its pipe when the reader leaves. A log that fails no longer stops it.
  /// Throws std::system_error.
  void pass_on(OutputStream stream, int destination);
  void keep_no_log() { accepting_ = storing_ = false; }
  /// The command writes both streams to the pipe of stdout.
  void join_streams() { pipes_[0].finder.expect_joined_streams(); }

  /// What to wait for; nothing once the stream has no more writers.
  [[nodiscard]] pollfd awaited(OutputStream stream) const;
  /// Output waits for its reader.
  [[nodiscard]] bool is_held_up() const { return pipes_[0].is_held_up() || pipes_[1].is_held_up(); }
  [[nodiscard]] bool has_writers() const { return pipes_[0].source || pipes_[1].source; }

  /// One round, after a poll of both pipes: `ready` is by stream. Gives whether the log grew.
  bool pump(std::array<bool, 2> ready);
  /// The next poll must not wait.
  [[nodiscard]] bool has_unstored() const { return !unstored_[0].empty() || !unstored_[1].empty(); }

  /// Stores what the pipes hold now, and ends the log.
  void end_log();

  /// Set where output was refused or could not be stored.
  [[nodiscard]] const std::optional<AttemptResult>& failure() const { return failure_; }
  [[nodiscard]] bool wrote_stderr() const { return wrote_stderr_; }
  [[nodiscard]] std::size_t accepted_bytes() const { return accepted_bytes_; }
  [[nodiscard]] const std::vector<std::string>& masks() const { return masks_; }

 private:
  /// By stream.
  using Round = std::array<std::vector<OutputPiece>, 2>;

  struct Pipe {
    Fd source;
    MaskLineFinder finder;
    bool uses_second_buffer = false;
    bool is_terminal = false;
    std::optional<PassThrough> onward;

    [[nodiscard]] bool is_held_up() const { return onward && onward->awaited() >= 0; }
  };

  std::size_t read_pipe(std::size_t stream, std::size_t most, Round& round);
  void check_reader(Pipe& pipe);
  /// Learns the masks of `round`, and stores the round before it.
  void advance(Round round);
  void learn_masks(const Round& round);
  /// False past a limit.
  bool note_masks(std::string_view mask_line);
  Masker& masker(std::size_t stream);
  void store_piece(std::size_t stream, const OutputPiece& piece);
  void flush_masker(std::size_t stream);
  void append(std::size_t stream, std::string_view bytes, bool is_mask_line = false);
  void give_up(std::string reason);

  const AttemptSpec& spec_;
  AttemptWriter& writer_;
  std::array<Pipe, 2> pipes_;
  Round unstored_;
  std::vector<Masker> maskers_;  ///< Built at the first output, which many steps never have.
  std::string masked_;
  std::vector<std::string> masks_;
  std::size_t mask_bytes_ = 0;
  std::size_t accepted_bytes_ = 0;
  std::optional<AttemptResult> failure_;
  bool accepting_ = true;
  bool storing_ = true;
  bool wrote_stderr_ = false;
};

}  // namespace flow
