#include "shared/supervisor/hosting.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <algorithm>
#include <climits>

#include "shared/base/error.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/program.hpp"
#include "shared/supervisor/supervisor.hpp"

namespace flow {
namespace {

/// All that flowctl opens is closed on exec, and nothing that it inherited can be. It never has
/// many, and each took the lowest free number, so none lies beyond a long gap.
void close_own_descriptors(std::initializer_list<int> spared) {
  constexpr int kLongGap = 64;
  for (int fd = STDERR_FILENO + 1, last_open = fd; fd < last_open + kLongGap; ++fd) {
    const int flags = ::fcntl(fd, F_GETFD);
    if (flags < 0) continue;
    last_open = fd;
    if ((flags & FD_CLOEXEC) != 0 && !std::ranges::contains(spared, fd)) ::close(fd);
  }
}

void close_inherited_descriptors() {
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int fd = std::stoi(name);
    if (fd > STDERR_FILENO && ::fcntl(fd, F_GETFD) == 0) ::close(fd);
  }
}

/// A terminal may be kept for its size. Anything else may have a reader who waits for its end.
void let_go_of_stdio(bool keep_terminals) {
  const Fd null = open_file("/dev/null", O_RDWR);
  for (int fd = 0; fd < 3; ++fd) {
    if (!keep_terminals || fd == STDIN_FILENO || ::isatty(fd) == 0) ::dup2(null.get(), fd);
  }
}

// An exception must not unwind into the copy of flowctl that forked this.
[[noreturn]] void become_hosted_supervisor(Hosting hosting, int channel) noexcept {
  try {
    if (!hosting.shares_group) ::setsid();
    hosting.signals.restore_actions();
    std::ignore = std::signal(SIGCHLD, SIG_DFL);
    for (int fd = 0; fd < 3; ++fd) ::dup2(hosting.stdio.at(fd), fd);
    close_own_descriptors({channel, hosting.presence, hosting.input_spool});
    hosting.outputs_joined = are_one_output(STDOUT_FILENO, STDERR_FILENO);
    if (!hosting.transparent) let_go_of_stdio(true);
    ::umask(S_IRWXG | S_IRWXO);
    retitle_process(kSupervisorName);
    serve_assignments(Fd(channel), std::move(hosting));
  } catch (const std::exception&) {
    ::_exit(EXIT_FAILURE);  // The daemon sees the channel close.
  }
  ::_exit(EXIT_SUCCESS);
}

}  // namespace

Announced* Announced::share() { return new (share_memory(sizeof(Announced))) Announced; }

// The standard library's waits do not reach across processes.
void Announced::set(AttemptKey attempt) {
  attempt_ = static_cast<std::uint32_t>(attempt);
  ::syscall(SYS_futex, &attempt_, FUTEX_WAKE, INT_MAX);
}

void Announced::await(AttemptKey attempt) {
  constexpr timespec kPatience{.tv_sec = 3};
  for (std::uint32_t seen = attempt_; seen != static_cast<std::uint32_t>(attempt);
       seen = attempt_) {
    if (::syscall(SYS_futex, &attempt_, FUTEX_WAIT, seen, &kPatience) != 0 && errno != EAGAIN)
      return;
  }
}

pid_t fork_supervisor(const Hosting& hosting, const Fd& channel) {
  const AllSignalsBlocked blocked;
  const pid_t pid = ::fork();
  if (pid < 0) throw_errno("fork");
  if (pid == 0) become_hosted_supervisor(hosting, channel.get());
  return pid;
}

int relay_signal_number() { return SIGRTMAX - 1; }

void relay_signal(pid_t supervisor, int signal) {
  ::sigqueue(supervisor, relay_signal_number(), {.sival_int = signal});
}

void part_from_host(Hosting& hosting) {
  const Fd presence(std::exchange(hosting.presence, -1));
  const Fd input_spool(std::exchange(hosting.input_spool, -1));
  const pid_t self = ::getpid();
  try {
    let_go_of_stdio(false);
    close_inherited_descriptors();
  } catch (const std::system_error&) {
    for (int fd = 0; fd < 3; ++fd) ::close(fd);
  }
  std::ignore = ::chdir("/");
  ::send(presence.get(), &self, sizeof self, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool are_one_output(int first, int second) {
  struct stat one{};
  struct stat other{};
  if (::fstat(first, &one) != 0 || ::fstat(second, &other) != 0) return false;
  // One terminal has several names, and two streams that go to /dev/null have no order to keep.
  if (S_ISCHR(one.st_mode)) return ::isatty(first) == 1 && ::isatty(second) == 1;
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

}  // namespace flow
