#pragma once

#include <termios.h>

#include <optional>

#include "shared/os/file.hpp"

namespace flow {

/// This process's controlling terminal, which never blocks. Unset where it has none.
Fd open_own_terminal();

/// Whether this process's group is the one that gets the terminal's keys.
bool is_in_foreground(int terminal);

/// Has a terminal give each key as it is pressed, unechoed, until this is destroyed. The mode is
/// changed only from the foreground: at any other time it belongs to the shell.
class KeyMode {
 public:
  /// With `takes_interrupt`, Ctrl-C and Ctrl-\ are keys like any other. Ctrl-Z never is.
  KeyMode(int terminal, bool takes_interrupt)
      : terminal_(terminal), takes_interrupt_(takes_interrupt) {}
  KeyMode(const KeyMode&) = delete;
  KeyMode& operator=(const KeyMode&) = delete;
  ~KeyMode() { leave(); }

  /// Call it again after a stop, as the shell puts its own mode back. False in the background.
  bool enter();
  void leave();

 private:
  int terminal_;
  bool takes_interrupt_;
  std::optional<termios> found_;
};

}  // namespace flow
