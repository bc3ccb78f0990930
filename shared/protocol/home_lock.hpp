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

  /// Returns once this process is the home's daemon. Gives instead the pid of one that serves it.
  std::optional<pid_t> claim_for_daemon();
  /// No descriptor where no other process is the home's daemon. Waits for one that has no socket,
  /// as it is starting, ending or making it again, and throws Error if that lasts.
  [[nodiscard]] Fd connect_to_daemon() const;
  /// Waits for the turn to start or stop a daemon, so that of many callers one does it.
  void await_turn();

  [[nodiscard]] bool is_deleted() const;
  /// False too where the home was moved, so that its path may be another daemon's by now.
  [[nodiscard]] bool is_in_place() const;

 private:
  [[nodiscard]] std::optional<pid_t> daemon() const;

  Home home_;
  Fd file_;
};

/// Tells clients that wait for a run not to start another daemon, until `clear_stop_mark`.
void set_stop_mark(const Home& home);
void clear_stop_mark(const Home& home);
/// A descriptor that poll(2) reports when the mark is cleared; none if it is not set.
Fd watch_stop_mark(const Home& home);

}  // namespace flow
