#include "shared/os/terminal_mode.hpp"

#include <fcntl.h>
#include <unistd.h>

namespace flow {

Fd open_own_terminal() { return Fd(::open("/dev/tty", O_RDWR | O_NONBLOCK | O_CLOEXEC)); }

bool is_in_foreground(int terminal) { return ::tcgetpgrp(terminal) == ::getpgrp(); }

bool KeyMode::enter() {
  termios mode{};
  if (!is_in_foreground(terminal_) || ::tcgetattr(terminal_, &mode) != 0) return false;
  if (found_ && (mode.c_lflag & ICANON) == 0) return true;
  found_ = mode;
  mode.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO | IEXTEN);
  mode.c_iflag &= ~static_cast<tcflag_t>(ICRNL);
  mode.c_cc[VMIN] = 1;
  mode.c_cc[VTIME] = 0;
  if (takes_interrupt_) mode.c_cc[VINTR] = mode.c_cc[VQUIT] = _POSIX_VDISABLE;
  return ::tcsetattr(terminal_, TCSANOW, &mode) == 0;
}

void KeyMode::leave() {
  if (found_ && is_in_foreground(terminal_)) ::tcsetattr(terminal_, TCSANOW, &*found_);
  found_.reset();
}

}  // namespace flow
