#pragma once

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <optional>

#include "cli/attach/input_replay.hpp"
#include "shared/os/file.hpp"

namespace flow {

/// Descriptors 0, 1 and 2 for each attempt of `flowctl exec`. Failures are std::system_error.
class CommandStdio {
 public:
  struct Plan {
    bool replay_input = false;
    int output = 1;
    /// By stream: each attempt writes to a file of its own, so that only the last is heard.
    std::array<bool, 2> hold{};
  };

  explicit CommandStdio(const Plan& plan);

  /// They stay owned here.
  std::array<int, 3> begin_attempt();

  [[nodiscard]] bool replays_input() const { return replay_.has_value(); }
  /// What to wait for before `advance`, which keeps input flowing.
  [[nodiscard]] pollfd awaited() const { return replay_ ? replay_->awaited() : pollfd{-1, 0, 0}; }
  void advance() { replay_->advance(); }

  /// Gives what the last attempt wrote to the streams that are held.
  std::array<Fd, 2> finish();

 private:
  void renew_held_files();

  Plan plan_;
  bool joined_;
  std::optional<InputReplay> replay_;
  std::optional<off_t> input_start_;  ///< Where stdin is a file.
  std::array<Fd, 2> held_;
};

}  // namespace flow
