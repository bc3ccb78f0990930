#pragma once

#include <poll.h>
#include <sys/types.h>

#include <cstddef>

#include "shared/os/file.hpp"

namespace flow {

/// An empty file with no name, in $TMPDIR, which only this user can read.
Fd open_temporary_file();

/// Gives each attempt a pipe's or socket's input from its start. It takes from the source only what
/// an attempt has read, so a command that ignores its stdin leaves a `while read` loop's input be.
/// Failures are std::system_error.
class InputReplay {
 public:
  /// A command that has read this much is a filter: from here on, speed counts for more than
  /// leaving it exactly what it did not read.
  static constexpr off_t kExactBytes = off_t{1} << 20U;

  InputReplay(int source, bool source_is_socket);

  /// Ends the last attempt's pipe, and gives a new one's reading end, which stays owned here.
  int begin_attempt();
  /// Takes from the source what the last attempt read of it.
  void end_attempt();

  /// What to wait for before `advance`.
  [[nodiscard]] pollfd awaited() const;
  void advance();

 private:
  void offer();
  void keep(std::size_t count);
  void fit_pipe();

  int source_;
  bool source_is_socket_;
  Fd spool_;
  off_t kept_ = 0;
  Fd reader_;
  Fd writer_;
  off_t sent_ = 0;           ///< Of the spool, to this attempt.
  std::size_t offered_ = 0;  ///< Copied to the pipe, and still in the source.
  bool awaits_source_ = false;
};

}  // namespace flow
