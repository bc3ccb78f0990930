#include "daemon/executors/local/launcher.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <string>

#include "shared/base/error.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/program.hpp"
#include "shared/os/unix_socket.hpp"
#include "shared/supervisor/channel.hpp"
#include "shared/supervisor/process_tree.hpp"
#include "shared/supervisor/supervisor.hpp"

namespace flow {
namespace {

[[noreturn]] void become_supervisor(Fd channel) {
  ::setsid();
  std::ignore = std::signal(SIGCHLD, SIG_DFL);
  retitle_process(kSupervisorName);
  serve_assignments(std::move(channel));
  ::_exit(0);
}

}  // namespace

Launcher Launcher::fork_now() {
  auto [ours, theirs] = make_channel();
  Launcher launcher;
  launcher.pid_ = ::fork();
  if (launcher.pid_ < 0) throw_errno("fork");
  if (launcher.pid_ == 0) run_launcher(theirs.release());
  launcher.socket_ = std::move(ours);
  return launcher;
}

void Launcher::restart() {
  if (pid_ > 0) ::waitpid(std::exchange(pid_, 0), nullptr, 0);
  auto [ours, theirs] = make_channel();
  // This link leads to the running program even after an upgrade has replaced its file.
  pid_ = spawn_program("/proc/self/exe", {kLauncherName, std::string(kLauncherArgument)},
                       {.streams = {theirs.get()}});
  socket_ = std::move(ours);
}

void Launcher::resume() const {
  if (pid_ > 0) ::kill(pid_, SIGCONT);  // The pid is ours until `restart` reaps it.
}

// An exception must not unwind into the copy of the daemon's main that forked this.
void run_launcher(int socket) noexcept {
  ::setsid();
  ::prctl(PR_SET_NAME, kLauncherName);
  const int requests = ::fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const int null = ::open("/dev/null", O_RDWR);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::dup2(null, fd);
  shed_inheritance(requests);
  std::ignore = std::signal(SIGCHLD, SIG_IGN);  // So that supervisors need no reaping.
  retitle_process(kLauncherName);
  pid_scope();  // Read once, for every supervisor.
  for (std::array<char, 1> buffer{};;) {
    Packet request = receive_packet(requests, buffer);
    if (request.closed) ::_exit(0);
    if (request.fds.empty()) continue;
    const pid_t child = ::fork();
    if (child < 0) send_message(request.fds.front().get(), MessageKind::kShortage);
    if (child != 0) continue;
    ::close(requests);
    become_supervisor(std::move(request.fds.front()));
  }
}

}  // namespace flow
