#pragma once

#include <sys/signalfd.h>

#include <optional>
#include <set>
#include <system_error>

#include "shared/supervisor/capture.hpp"
#include "shared/supervisor/hosting.hpp"
#include "shared/supervisor/input_replay.hpp"
#include "shared/supervisor/process_tree.hpp"
#include "shared/supervisor/pseudo_terminal.hpp"

namespace flow {

/// What is different for an attempt whose caller hosts it: where its output goes, and how the
/// caller's terminal and signals reach it.
class HostedAttempt {
 public:
  /// Completes the spec's environment, and waits for its turn at the terminal.
  HostedAttempt(const Hosting& hosting, AttemptSpec& spec, const ProcessTree& tree);

  /// Adds the signals that `take_signal` must be given.
  static void heed_signals(const Hosting& hosting, sigset_t& heeded);

  /// Whether an interactive step would have what it needs.
  [[nodiscard]] bool can_interact() const;
  /// Throws std::system_error.
  Placement place(Capture& capture);

  void take_signal(const signalfd_siginfo& info);
  /// The command was killed by this signal.
  void note_death_by(int signal);
  /// The caller was told to end, by Ctrl-C or the like.
  [[nodiscard]] bool interrupted() const { return interruption_ != 0; }
  /// The supervisor is to end the attempt. An `exec`'s command decides that for itself.
  [[nodiscard]] bool must_end() const;
  /// The command has been asked to end with INT, and needs no TERM.
  [[nodiscard]] bool got_int() const { return interruption_ == SIGINT; }

  /// Between Ctrl-Z and `fg`.
  [[nodiscard]] bool suspended() const { return suspended_; }
  void resume();

  [[nodiscard]] int keyboard() const { return terminal_ ? terminal_->keyboard() : -1; }
  [[nodiscard]] SteadyTime next_look() const { return terminal_ ? terminal_->next_look() : kNever; }
  /// What to wait for before `feed_input`, where stdin is replayed.
  [[nodiscard]] pollfd awaited_input() const;
  /// False where the input cannot be kept. Its pipe stays open, as an end could pass for success.
  bool feed_input();
  /// Where input has been lost, `result` becomes a failure that no attempt follows.
  void finish_input(AttemptResult& result);

  /// After every wait.
  void attend(bool key_waits);
  /// The attempt has ended, and what it left is none of the caller's business.
  void stand_back();

 private:
  [[nodiscard]] bool is_interactive() const;
  [[nodiscard]] Placement::Group group() const;
  Fd open_output(Capture& capture, OutputStream stream);
  Fd open_terminal(Capture& capture, OutputStream stream, int model);
  /// Whether the command has had the signal from its process group.
  bool has_reached_command(int signal);
  void pass_to_command(int signal, bool relayed);
  void act_for_step(int signal, bool relayed);

  const Hosting& hosting_;
  AttemptSpec& spec_;
  const ProcessTree& tree_;
  std::optional<PseudoTerminal> terminal_;
  std::optional<InputReplay> replay_;
  std::error_code input_error_;
  std::set<int> sent_to_group_;  ///< And not yet relayed by the host, which gets them too.
  int interruption_ = 0;
  bool suspended_ = false;
  bool stands_back_ = false;
};

}  // namespace flow
