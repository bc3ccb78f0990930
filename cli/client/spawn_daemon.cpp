#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "cli/client/local_daemon.hpp"
#include "shared/base/error.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

void reset_inherited_signals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

/// One caller's `ulimit -S` must not hold for every later caller.
void lift_inherited_soft_limits() {
  for (const auto resource : {RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_AS, RLIMIT_NPROC}) {
    rlimit limit{};
    ::getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(resource, &limit);
  }
}

std::vector<int> descriptors_beyond_stderr() {
  std::vector<int> descriptors;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    const int fd = std::stoi(entry.path().filename());
    if (fd > STDERR_FILENO) descriptors.push_back(fd);
  }
  return descriptors;
}

/// In a child of a process that may have threads, so it allocates nothing.
[[noreturn]] void exec_detached_daemon(int report, const std::vector<int>& inherited,
                                       char** arguments, char** environment) {
  ::dup2(report, STDERR_FILENO);
  const int null = ::open("/dev/null", O_RDWR);
  ::dup2(null, STDIN_FILENO);
  ::dup2(null, STDOUT_FILENO);
  ::close(null);
  for (const int fd : inherited) ::close(fd);
  reset_inherited_signals();
  lift_inherited_soft_limits();
  // The second fork leaves the daemon nobody's child. Leading a session is what tells a
  // supervisor that it is no leftover of the step that started it.
  const pid_t daemon = ::chdir("/") == 0 ? ::fork() : -1;
  if (daemon > 0) ::_exit(0);
  if (daemon == 0 && ::setsid() > 0) ::execve(arguments[0], arguments, environment);
  const char* reason = std::strerror(errno);
  std::ignore = ::write(STDERR_FILENO, reason, std::strlen(reason));
  ::_exit(1);
}

/// flowd writes a NUL to its stderr once it serves. Anything else there is why it does not.
void await_daemon_report(const Fd& report, const std::string& program) {
  std::string text;
  std::array<char, 1024> block{};
  ssize_t count = 0;
  while ((count = TEMP_FAILURE_RETRY(::read(report.get(), block.data(), block.size()))) > 0) {
    text.append(block.data(), static_cast<std::size_t>(count));
    if (text.contains('\0')) return;
  }
  if (text.empty()) return;  // It was killed, and the caller tries again.
  if (text.ends_with('\n')) text.pop_back();
  throw Error(ErrorKind::kUnavailable, "start_failed",
              fmt::format("Cannot start {}:\n{}", program, text));
}

}  // namespace

void spawn_daemon(const Home& home) {
  std::vector<std::string> arguments = {companion_program("flowd"), "--on-demand"};
  std::vector<std::string> environment = {"FLOW_HOME=" + home.path()};
  std::vector<char*> argument_list = exec_list(arguments);
  std::vector<char*> environment_list = exec_list(environment);

  auto [report, daemon_end] = make_pipe_ends();
  const std::vector<int> inherited = descriptors_beyond_stderr();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("fork");
  if (child == 0)
    exec_detached_daemon(daemon_end.get(), inherited, argument_list.data(),
                         environment_list.data());
  daemon_end.reset();
  TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  await_daemon_report(report, arguments.front());
}

}  // namespace flow
