#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <poll.h>
#include <pwd.h>
#include <sys/stat.h>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <thread>

#include "cli/client/local_daemon.hpp"
#include "shared/base/error.hpp"
#include "shared/os/processes.hpp"
#include "shared/os/program.hpp"
#include "shared/os/restrictions.hpp"
#include "shared/protocol/home_lock.hpp"

namespace flow {
namespace {

void reset_inherited_signals() {
  for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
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
  shed_restrictions();
  // The second fork leaves the daemon nobody's child. Leading a session is what tells a
  // supervisor that it is no leftover of the step that started it.
  const pid_t daemon = ::chdir("/") == 0 ? ::fork() : -1;
  if (daemon > 0) ::_exit(0);
  if (daemon == 0 && ::setsid() > 0) ::execve(arguments[0], arguments, environment);
  const char* reason = std::strerror(errno);
  std::ignore = ::write(STDERR_FILENO, reason, std::strlen(reason));
  ::_exit(1);
}

/// Runs a program with nothing of this process, and gives what it writes to its stderr, up to the
/// end or the deadline. flowd writes a NUL there once it serves, and otherwise why it does not.
std::string run_detached(std::vector<std::string> arguments, std::vector<std::string> environment,
                         SteadyTime deadline) {
  std::vector<char*> argument_list = exec_list(arguments);
  std::vector<char*> environment_list = exec_list(environment);
  auto [report, daemon_end] = make_pipe_ends();
  const std::vector<int> inherited = descriptors_beyond_stderr();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("fork");
  if (child == 0) {
    exec_detached_daemon(daemon_end.get(), inherited, argument_list.data(),
                         environment_list.data());
  }
  daemon_end.reset();
  TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));

  std::string text;
  std::array<char, 1024> block{};
  for (pollfd said{report.get(), POLLIN}; !text.contains('\0');) {
    if (TEMP_FAILURE_RETRY(::poll(&said, 1, poll_timeout(deadline))) <= 0) break;
    const ssize_t count = ::read(report.get(), block.data(), block.size());
    if (count <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(count));
  }
  return text;
}

/// This user's systemd, which can start a daemon outside its caller's service or session.
class UserManager {
 public:
  UserManager() : folder_(environment_text("XDG_RUNTIME_DIR")) {
    if (folder_.empty()) folder_ = "/run/user/" + std::to_string(::geteuid());
  }

  [[nodiscard]] bool is_there() const {
    struct stat socket{};
    return ::stat((folder_ + "/systemd/private").c_str(), &socket) == 0 &&
           socket.st_uid == ::geteuid();
  }

  [[nodiscard]] bool start_unit(const Home& home, const HomeLock& turn) const {
    const SteadyTime deadline = steady_now() + kPatience;
    const std::string unit = std::filesystem::read_symlink(home.service_link()).filename();
    if (!ask("systemctl", {"--quiet", "start", unit}).empty()) return false;
    // systemd returns once the program has been started, and not once it serves.
    for (; steady_now() < deadline; std::this_thread::sleep_for(Duration(5))) {
      if (turn.connect_to_daemon()) return true;
    }
    return false;
  }

  [[nodiscard]] bool start_in_scope(const std::string& program,
                                    const std::string& home_variable) const {
    return ask("systemd-run", {"--scope", "--quiet", "--collect", "--description=flowd, on demand",
                               "/usr/bin/env", "-i", home_variable, program, "--on-demand"})
        .contains('\0');
  }

 private:
  static constexpr Duration kPatience = std::chrono::seconds(5);

  [[nodiscard]] std::string ask(const std::string& tool, std::vector<std::string> arguments) const {
    const auto folder = folder_holding(tool, environment_text("PATH") + ":/usr/bin:/bin");
    if (!folder) return "not installed";
    arguments.insert(arguments.begin(), {*folder + '/' + tool, "--user"});
    return run_detached(std::move(arguments), {"XDG_RUNTIME_DIR=" + folder_},
                        steady_now() + kPatience);
  }

  std::string folder_;
};

/// Unless its user lingers, a manager is stopped with all its scopes when the last login session
/// is empty. A daemon that stays in its session keeps that open, and so survives a logout.
bool scope_would_end_at_logout() try {
  if (!read_file("/proc/self/cgroup", SIZE_MAX).contains("/session-")) return false;
  const passwd* user = ::getpwuid(::geteuid());
  return user == nullptr ||
         !std::filesystem::exists(std::string("/var/lib/systemd/linger/") + user->pw_name);
} catch (const std::system_error&) {
  return false;
}

}  // namespace

void spawn_daemon(const Home& home, const HomeLock& turn) {
  const std::string program = companion_program("flowd");
  const std::string home_variable = "FLOW_HOME=" + home.path();
  if (const UserManager manager; manager.is_there()) {
    if (home.has_service() && manager.start_unit(home, turn)) return;
    if (!scope_would_end_at_logout() && manager.start_in_scope(program, home_variable)) return;
  }
  std::string report = run_detached({program, "--on-demand"}, {home_variable}, kNever);
  // With no word it was killed, and the caller tries again.
  if (report.empty() || report.contains('\0')) return;
  if (report.ends_with('\n')) report.pop_back();
  throw Error(ErrorKind::kUnavailable, "start_failed",
              fmt::format("Cannot start {}:\n{}", program, report));
}

}  // namespace flow
