#include "cli/attach/screen.hpp"
#include "shared/supervisor/hosting.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <csignal>
#include <utility>

namespace flow {
namespace {

constexpr int kStalledReaderMs = 2000;

/// False only where the time ran out.
bool await_writable(int fd, int timeout_ms) {
  pollfd watch{fd, POLLOUT, 0};
  return ::poll(&watch, 1, timeout_ms) != 0;
}

}  // namespace

bool output_has_reader(int fd) {
  struct stat status{};
  return ::fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

Screen::Screen(const Terminal& out, const Terminal& err)
    : out_{out.fd},
      err_{err.fd},
      same_file_(are_one_output(out.fd, err.fd)),
      can_be_live_(err.interactive && !output_has_reader(out.fd)) {
  std::signal(SIGPIPE, SIG_IGN);
}

Screen::~Screen() {
  impatient_ = nullptr;
  before_blocking_ = nullptr;
  erase_live();
}

void Screen::put(Output& output, std::string_view bytes) {
  if (before_blocking_ && (bytes.size() > PIPE_BUF || !await_writable(output.fd, 0)))
    std::exchange(before_blocking_, nullptr)();
  while (!bytes.empty() && output.error == 0) {
    const bool impatient = impatient_ && impatient_();
    if (impatient && !await_writable(output.fd, kStalledReaderMs)) {
      output.error = ETIMEDOUT;
      return;
    }
    const std::size_t size =
        impatient ? std::min<std::size_t>(bytes.size(), PIPE_BUF) : bytes.size();
    const ssize_t written = ::write(output.fd, bytes.data(), size);
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      await_writable(output.fd, -1);
    } else if (errno != EINTR) {
      output.error = errno;
    }
  }
}

void Screen::write(bool to_stderr, std::string_view bytes) {
  if (bytes.empty()) return;
  if (!to_stderr && !same_file_) {
    put(out_, bytes);
    return;
  }
  erase_live();
  put(to_stderr ? err_ : out_, bytes);
  mid_line_ = bytes.back() != '\n';
  draw_live();
}

void Screen::say(const std::string& line) { write(true, (mid_line_ ? "\n" : "") + line + '\n'); }

void Screen::ask(const std::string& question) { write(true, (mid_line_ ? "\n" : "") + question); }

// The cursor rests on an empty line above the area, so that erasing needs no count of lines, which
// a resized window or an echoed ^C would spoil.
void Screen::show_live(const std::vector<std::string>& lines) {
  live_.clear();
  for (const std::string& line : lines) live_ += '\n' + line + "\033[K";
  if (lines.empty()) {
    erase_live();
  } else {
    live_ += "\033[J\033[" + std::to_string(lines.size()) + "A\r";
    draw_live();
  }
}

void Screen::erase_live() {
  if (std::exchange(live_drawn_, false)) put(err_, "\r\033[J");
}

void Screen::draw_live() {
  if (live_.empty() || mid_line_) return;
  const bool in_background = ::tcgetpgrp(err_.fd) != ::getpgrp();
  live_drawn_ = !in_background;
  if (live_drawn_) put(err_, live_);
}

}  // namespace flow
