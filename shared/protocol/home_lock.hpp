#pragma once

#include <sys/types.h>

#include <optional>

#include "shared/os/file.hpp"
#include "shared/protocol/home.hpp"

// How flowd and its clients agree on who serves a home. Failures are std::system_error.
namespace flow {

/// The home's lock file. Its locks belong to the process, so no child keeps them, and they end when
/// this is destroyed.
class HomeLock {
 public:
  explicit HomeLock(const Home& home);

  /// The lock of the home's one daemon. Gives nothing if it is now ours, or else who has it.
  std::optional<pid_t> claim_for_daemon();
  /// Waits for the turn to start or stop a daemon, so that of many callers one does it.
  void await_turn();

  [[nodiscard]] bool is_deleted() const;

 private:
  Fd file_;
};

/// Tells clients that wait for a run not to start another daemon, until `clear_stop_mark`.
void set_stop_mark(const Home& home);
void clear_stop_mark(const Home& home);
/// A descriptor that poll(2) reports when the mark is cleared; none if it is not set.
Fd watch_stop_mark(const Home& home);

}  // namespace flow
