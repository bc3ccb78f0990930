#pragma once

#include <poll.h>
#include <sys/types.h>

#include <cstddef>

#include "shared/os/file.hpp"

namespace flow {

/// Gives an attempt all of this process's stdin, a pipe or socket, from its start. It takes from
/// there only what the attempt has read, so a command that ignores its stdin leaves a `while read`
/// loop's input be. Failures are std::system_error.
class InputReplay {
 public:
  /// A command that has read this much is a filter: from here on, speed counts for more than
  /// leaving it exactly what it did not read.
  static constexpr off_t kExactBytes = off_t{1} << 20U;

  /// `spool` is a file with what earlier attempts took, to which this one's share is added.
  explicit InputReplay(int spool);

  /// The end of the pipe that the command reads.
  [[nodiscard]] Fd commands_end() const;
  /// Takes from stdin the last that the attempt read of it.
  void finish();

  /// What to wait for before `advance`.
  [[nodiscard]] pollfd awaited() const;
  void advance();

 private:
  void offer();
  void keep(std::size_t count);
  void fit_pipe();

  int spool_;
  bool source_is_socket_ = false;
  off_t kept_;
  Fd reader_;
  Fd writer_;
  off_t sent_ = 0;           ///< Of the spool, to this attempt.
  std::size_t offered_ = 0;  ///< Copied to the pipe, and still in the source.
  bool awaits_source_ = false;
};

}  // namespace flow
