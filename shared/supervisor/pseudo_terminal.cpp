#include "shared/supervisor/pseudo_terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "shared/base/error.hpp"

namespace flow {
namespace {

constexpr Duration kTerminalLookInterval{100};

}  // namespace

PseudoTerminal::PseudoTerminal(int model, Keys keys)
    : model_(model), keys_(keys), master_(open_file("/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK)) {
  termios mode{};
  if (::unlockpt(master_.get()) != 0 || ::tcgetattr(master_.get(), &mode) != 0) throw_errno("pty");
  // The caller's terminal does that, and the log is to have plain line ends.
  mode.c_oflag &= ~static_cast<tcflag_t>(OPOST);
  if (termios callers{}; ::tcgetattr(model, &callers) == 0) {
    mode.c_iflag |= callers.c_iflag & IUTF8;
    mode.c_cc[VERASE] = callers.c_cc[VERASE];
  }
  if (keys == Keys::kNone) mode.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(master_.get(), TCSANOW, &mode);
  copy_size();
  if (keys != Keys::kNone) keyboard_ = open_own_terminal();
  if (keyboard_) key_mode_.emplace(keyboard_.get(), keys == Keys::kAlways);
}

Fd PseudoTerminal::commands_end() const {
  std::array<char, 64> name{};
  if (::ptsname_r(master_.get(), name.data(), name.size()) != 0) throw_errno("ptsname");
  return open_file(name.data(), (keys_ == Keys::kNone ? O_WRONLY : O_RDWR) | O_NOCTTY);
}

Fd PseudoTerminal::reading_end() const { return duplicate(master_.get()); }

void PseudoTerminal::copy_size() const {
  winsize size{};
  if (::ioctl(model_, TIOCGWINSZ, &size) == 0) ::ioctl(master_.get(), TIOCSWINSZ, &size);
}

bool PseudoTerminal::is_raw() const {
  termios mode{};
  return ::tcgetattr(master_.get(), &mode) == 0 && (mode.c_lflag & ICANON) == 0;
}

void PseudoTerminal::attend(bool key_waits) {
  if (keys_ != Keys::kAlways && !is_raw()) return release_keyboard();
  if (!key_mode_) {
    std::ignore = ::write(master_.get(), "q", 1);
    return;
  }
  listening_ = key_mode_->enter();
  next_look_ = listening_ && keys_ == Keys::kAlways ? kNever : steady_now() + kTerminalLookInterval;
  if (listening_ && key_waits) pass_keys();
}

void PseudoTerminal::pass_keys() {
  std::array<char, 1024> keys{};
  const ssize_t count = ::read(keyboard_.get(), keys.data(), keys.size());
  if (count > 0) std::ignore = ::write(master_.get(), keys.data(), static_cast<std::size_t>(count));
}

void PseudoTerminal::release_keyboard() {
  if (key_mode_) key_mode_->leave();
  listening_ = false;
  next_look_ = kNever;
}

}  // namespace flow
