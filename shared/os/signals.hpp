#pragma once

#include <array>
#include <csignal>

namespace flow {

/// The signals that flowctl catches or ignores for its own ends.
inline constexpr std::array kRedirectedSignals{SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                               SIGUSR2, SIGPIPE, SIGCHLD, SIGTSTP};

/// What a child inherits of signals, as far as this program changes it.
struct SignalState {
  sigset_t blocked{};
  sigset_t ignored{};

  static SignalState current();
  [[nodiscard]] bool ignores(int signal) const { return ::sigismember(&ignored, signal) == 1; }
  /// Takes every handler away, and ignores what was ignored.
  void restore_actions() const;
};

/// Blocks every signal in this thread while it lives, so that a child or thread starts that way.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked();
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked();

 private:
  sigset_t before_{};
};

/// Lets a signal take its default action on this process, even if it is caught or blocked. One that
/// is ignored stays so: a shell could never resume a stopped `$(...)`.
void succumb_to(int signal);

}  // namespace flow
