#pragma once

#include <sys/types.h>

#include <array>
#include <optional>

#include "shared/os/file.hpp"

namespace flow {

/// An empty file with no name, in $TMPDIR, which only this user can read.
Fd open_temporary_file();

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

  /// See Hosting::input_spool.
  [[nodiscard]] int input_spool() const { return input_spool_.get(); }

  /// Gives what the last attempt wrote to the streams that are held.
  std::array<Fd, 2> finish() { return std::move(held_); }

 private:
  void renew_held_files();

  Plan plan_;
  bool joined_;
  Fd input_spool_;
  std::optional<off_t> input_start_;  ///< Where stdin is a file.
  std::array<Fd, 2> held_;
};

}  // namespace flow
