// Supervisors that a flowctl forks, so that commands inherit all that its own children would.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <string>

#include "shared/os/file.hpp"
#include "shared/os/signals.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// The attempt whose start a host has last shown on its terminal. A step that can write to that
/// terminal itself waits for this, or its prompt could come before earlier output, or be erased.
class Announced {
 public:
  /// In memory that children share, which lasts as long as the process. Throws std::system_error.
  static Announced* share();

  void set(AttemptKey attempt);
  /// Gives up soon, as the host may have lost its daemon.
  void await(AttemptKey attempt);

 private:
  std::atomic<std::uint32_t> attempt_ = 0;
};

class SharedLease;

/// What a host tells each supervisor that it forks.
struct Hosting {
  /// For `exec`: the command gets the host's environment and `stdio`, and signals are its own
  /// affair. Otherwise they are steps, whose output reaches the host by way of the log.
  bool transparent = false;
  /// For `once`, which is transparent too: the command is no attempt, so it has no files and no
  /// log, and keeps the variables of the step that its host may be in.
  bool outside_run = false;
  std::array<int, 3> stdio{0, 1, 2};
  /// Where set, stdin is replayed for each attempt by way of this file. The supervisor does that,
  /// or the host's death would look like the end of the input.
  int input_spool = -1;
  /// By OutputStream. One that is not stored is handed to the command as it is.
  std::array<bool, 2> stores{true, true};
  bool outputs_joined = false;  ///< The supervisor finds this out for itself.
  /// The supervisor stays in the host's process group. It blocks every signal, so this costs it
  /// little, and it thereby knows which signals have reached its command without its help.
  bool shares_group = false;
  bool interactive = false;  ///< Each step that runs alone reads the terminal.
  Announced* announced = nullptr;
  const SharedLease* lease = nullptr;  ///< Where the daemon is on another machine.

  SignalState signals;  ///< As the host found them.
  std::string directory;
  /// A socket that all of a host's supervisors share. It turns readable when the host needs them
  /// no more, and one that will outlast the host writes its pid to it.
  int presence = -1;
};

/// Forks a supervisor, which takes assignments from `channel`. Throws std::system_error.
pid_t fork_supervisor(const Hosting& hosting, const Fd& channel);

/// Carries the number of a signal that the host has received.
int relay_signal_number();
/// Safe in a signal handler.
void relay_signal(pid_t supervisor, int signal);

/// For a supervisor that stays with leftover processes: closes all that the host's caller might
/// wait to see closed, and tells the host not to wait.
void part_from_host(Hosting& hosting);

/// Whether what is written to these two ends up in one file, pipe or terminal.
bool are_one_output(int first, int second);

}  // namespace flow
