#include "cli/attach/terminal_guard.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/attach/screen.hpp"
#include "shared/os/program.hpp"
#include "shared/os/signals.hpp"
#include "shared/os/terminal_mode.hpp"

namespace flow {
namespace {

constexpr const char* kTerminalGuardName = "flow-terminal";

[[noreturn]] void guard_terminal(int terminal, const termios& mode, int lifeline) {
  const pid_t job = ::getpgrp();
  ::setpgid(0, 0);
  ::prctl(PR_SET_NAME, kTerminalGuardName);
  retitle_process(kTerminalGuardName);
  char nothing = 0;
  std::ignore = ::read(lifeline, &nothing, 1);
  // A shell that has taken the terminal back has set a mode of its own.
  if (::tcgetpgrp(terminal) == job) ::tcsetattr(terminal, TCSANOW, &mode);
  ::_exit(0);
}

}  // namespace

TerminalGuard::TerminalGuard() {
  const Fd terminal = open_own_terminal();
  termios mode{};
  if (!terminal || !is_in_foreground(terminal.get()) || ::tcgetattr(terminal.get(), &mode) != 0)
    return;
  if (output_has_reader(STDOUT_FILENO) || output_has_reader(STDERR_FILENO)) return;
  PipeEnds ends = make_pipe_ends();
  const AllSignalsBlocked blocked;
  child_ = ::fork();
  if (child_ == 0) {
    ends.write_end.reset();
    guard_terminal(terminal.get(), mode, ends.read_end.get());
  }
  lifeline_ = std::move(ends.write_end);
}

TerminalGuard::~TerminalGuard() {
  lifeline_.reset();
  if (child_ > 0) TEMP_FAILURE_RETRY(::waitpid(child_, nullptr, 0));
}

}  // namespace flow
