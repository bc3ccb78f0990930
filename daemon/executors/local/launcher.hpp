#pragma once

#include <sys/types.h>

#include <string_view>

#include "shared/os/file.hpp"

namespace flow {

/// The argument that makes flowd a launcher, with its socket as stdin.
inline constexpr std::string_view kLauncherArgument = "--internal-launcher";

/// A small single-threaded process that forks a supervisor for each socket sent to it. It holds
/// nothing of the daemon's, and ends when this object does.
class Launcher {
 public:
  /// Forks the caller, which must have one thread. Throws std::system_error.
  static Launcher fork_now();

  /// Replaces a launcher that has died, by executing this program again. Throws std::system_error.
  void restart();

  /// In case it has been stopped.
  void resume() const;

  [[nodiscard]] int socket() const { return socket_.get(); }

 private:
  Fd socket_;
  pid_t pid_ = 0;
};

[[noreturn]] void run_launcher(int socket) noexcept;

}  // namespace flow
