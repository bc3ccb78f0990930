#include "shared/os/processes.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sys/mman.h>
#include <sys/syscall.h>
#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <ctime>
#include <limits>
#include <system_error>
#include <thread>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/program.hpp"
#include "shared/os/retry.hpp"

namespace flow {
namespace {

// The same on every architecture. Older C libraries have neither a wrapper nor a name for it.
constexpr long kPidfdSendSignalCall = 424;
constexpr Duration kExitLookInterval{10};

/// Gives nothing where the process has gone, or is not ours to read.
template <typename Read>
auto read_if_visible(const Read& read) -> decltype(read()) {
  try {
    return read();
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    if (code != ENOENT && code != ESRCH && code != EACCES && code != EPERM) throw;
    return {};
  }
}

std::string read_proc_file(const std::string& path) {
  return read_if_visible([&] { return read_file(path, std::numeric_limits<std::size_t>::max()); });
}

std::string proc_folder(pid_t pid) { return "/proc/" + std::to_string(pid); }

/// Takes the next field off `text`, as a number: zero where it is none.
template <typename Number>
Number take_proc_field(std::string_view& text, char separator = ' ') {
  const std::string_view field = take_until(text, separator);
  Number number{};
  std::from_chars(field.data(), field.data() + field.size(), number);
  return number;
}

/// Where the kernel lists no children, any process may be one.
std::vector<pid_t> possible_children(pid_t parent) {
  static const bool kernel_lists = ::access("/proc/thread-self/children", F_OK) == 0;
  const std::string folder = kernel_lists ? proc_folder(parent) + "/task/" : "/proc/";
  std::vector<pid_t> pids;
  for (const std::string& name : read_if_visible([&] { return list_folder(folder); })) {
    const std::string listed = kernel_lists ? read_proc_file(folder + name + "/children") : name;
    for (std::string_view rest = listed; !rest.empty();)
      pids.push_back(take_proc_field<pid_t>(rest));
  }
  return pids;
}

/// This process's number for the one that has `pid` in `scope`: a pid namespace within its own.
std::optional<pid_t> translate_pid(pid_t pid, std::string_view scope) {
  const std::string_view own = pid_scope();
  if (take_until(scope, '.') != own.substr(0, own.find('.'))) return std::nullopt;
  const std::string innermost = '\t' + std::to_string(pid);
  for (const std::string& name : list_folder("/proc")) {
    struct stat space{};
    if (::stat(("/proc/" + name + "/ns/pid").c_str(), &space) != 0 ||
        std::to_string(space.st_ino) != scope)
      continue;
    const std::string status = read_proc_file("/proc/" + name + "/status");
    std::string_view rest =
        std::string_view(status).substr(std::min(status.find("NSpid:"), status.size()));
    if (take_until(rest, '\n').ends_with(innermost)) return std::stoi(name);
  }
  return std::nullopt;
}

void append_children(pid_t parent, std::vector<Process>& found) {
  for (const pid_t pid : possible_children(parent)) {
    std::optional<Process> child = find_process(pid);
    if (child && child->parent == parent && !child->dead && !is_independent(*child)) {
      found.push_back(std::move(*child));
    }
  }
}

}  // namespace

std::uint64_t ticks_in(Duration duration) {
  return static_cast<std::uint64_t>(duration.count() * ::sysconf(_SC_CLK_TCK) / 1000);
}

std::uint64_t ticks_since_boot() { return ticks_in(uptime_now()); }

std::string Process::describe() const { return name + " (pid " + std::to_string(pid) + ")"; }

std::optional<Process> find_process(pid_t pid) {
  const std::string stat = read_proc_file(proc_folder(pid) + "/stat");
  const std::size_t name_start = stat.find('(') + 1;
  const std::size_t name_end = stat.rfind(") ");
  if (name_end == std::string::npos) return std::nullopt;
  const char state = stat[name_end + 2];
  std::string_view rest = std::string_view(stat).substr(name_end + 4);
  Process process{.pid = pid,
                  .parent = take_proc_field<pid_t>(rest),
                  .group = take_proc_field<pid_t>(rest),
                  .session = take_proc_field<pid_t>(rest),
                  .name = stat.substr(name_start, name_end - name_start)};
  // proc(5) numbers the fields: the session is 6, the four CPU times 14 to 17, the count of threads
  // 20, the start time 22 and the resident size 24.
  for (int field = 7; field < 20; ++field) {
    const auto value = take_proc_field<std::uint64_t>(rest);
    if (field >= 14 && field <= 17) process.cpu_ticks += value;
  }
  const int threads = take_proc_field<int>(rest);
  take_proc_field<int>(rest);
  process.started = take_proc_field<std::uint64_t>(rest);
  take_proc_field<std::uint64_t>(rest);
  process.resident_pages = take_proc_field<std::int64_t>(rest);
  process.dead = (state == 'Z' || state == 'X') && threads <= 1;
  return process;
}

bool has_variable(pid_t pid, std::string_view prefix) {
  const std::string environment = '\0' + read_proc_file(proc_folder(pid) + "/environ");
  return environment.contains('\0' + std::string(prefix));
}

bool is_independent(const Process& process) {
  const bool ours =
      process.name == "flowd" || process.name == kLauncherName || process.name == kSupervisorName;
  return ours && process.session == process.pid && !has_variable(process.pid, kAttemptVariable);
}

std::vector<Process> descendants_of(pid_t root) {
  std::vector<Process> found;
  append_children(root, found);
  for (std::size_t done = 0; done < found.size(); ++done) append_children(found[done].pid, found);
  return found;
}

std::optional<ProcessHandle> ProcessHandle::open(pid_t pid, std::uint64_t alive_at) {
  Fd pidfd = open_process(pid);
  if (!pidfd && is_shortage({errno, std::generic_category()})) throw_errno("pidfd_open");
  if (!pidfd && errno == ESRCH) return std::nullopt;
  // Checked after opening: a process that has had the pid ever since then is the one opened.
  const std::optional<Process> process = find_process(pid);
  if (!process || process->started > alive_at) return std::nullopt;
  return ProcessHandle(std::move(pidfd), pid, process->started);
}

bool ProcessHandle::lives() const {
  const std::optional<Process> process = retry_until_known([&] { return find_process(pid_); });
  return process && process->started == started_ && !process->dead;
}

bool ProcessHandle::send(int signal) const {
  if (pidfd_ && ::syscall(kPidfdSendSignalCall, pidfd_.get(), signal, nullptr, 0) == 0) return true;
  return lives() && ::kill(pid_, signal) == 0;
}

void ProcessHandle::await_exit(SteadyTime deadline) const {
  if (!pidfd_) {
    while (steady_now() < deadline && lives()) std::this_thread::sleep_for(kExitLookInterval);
    return;
  }
  pollfd exited{.fd = pidfd_.get(), .events = POLLIN};
  while (TEMP_FAILURE_RETRY(::poll(&exited, 1, poll_timeout(deadline))) == 0) {
    if (steady_now() >= deadline) return;
  }
}

bool signal_process(const Process& process, int signal) {
  const std::optional<ProcessHandle> handle = ProcessHandle::open(process.pid, process.started);
  return handle && handle->send(signal);
}

int poll_timeout(SteadyTime deadline) {
  if (deadline == kNever) return -1;
  const std::int64_t left = std::chrono::ceil<Duration>(deadline - steady_now()).count();
  // The kernel may stretch a wait by a thousandth, so a long one stops short and is taken up again.
  const std::int64_t wait = left > 10'000 ? left - left / 100 : left;
  return static_cast<int>(std::clamp<std::int64_t>(wait, 0, std::numeric_limits<int>::max()));
}

const std::string& pid_scope() {
  static const auto* const scope = [] {
    struct stat space{};
    ::stat("/proc/self/ns/pid", &space);
    const std::string boot = read_proc_file("/proc/sys/kernel/random/boot_id");
    return new std::string(boot.substr(0, boot.find('\n')) + '.' + std::to_string(space.st_ino));
  }();  // Never destroyed: threads may use it during exit.
  return *scope;
}

std::string SupervisorRecord::text() const {
  return std::to_string(pid) + ',' + std::to_string(alive_at) + ',' +
         std::to_string(kill_grace.count()) + ',' + scope;
}

std::optional<SupervisorRecord> SupervisorRecord::parse(std::string_view text) {
  SupervisorRecord supervisor{
      take_proc_field<pid_t>(text, ','), take_proc_field<std::uint64_t>(text, ','),
      Duration(take_proc_field<std::int64_t>(text, ',')), std::string(text)};
  if (supervisor.pid <= 0 || supervisor.scope.empty()) return std::nullopt;
  return supervisor;
}

std::optional<ProcessHandle> SupervisorRecord::process() const {
  // An attached caller in a container may host a supervisor for a daemon outside it.
  const std::optional<pid_t> here = scope == pid_scope() ? pid : translate_pid(pid, scope);
  return here ? ProcessHandle::open(*here, alive_at) : std::nullopt;
}

Duration uptime_now() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  return std::chrono::floor<Duration>(std::chrono::seconds(now.tv_sec) +
                                      std::chrono::nanoseconds(now.tv_nsec));
}

int make_continuing_timer(clockid_t clock) {
  sigevent event{};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = SIGCONT;
  int timer = -1;
  // Older C libraries keep the wrapper in a library of its own.
  ::syscall(SYS_timer_create, clock, &event, &timer);
  return timer;
}

void* share_memory(std::size_t bytes) {
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw_errno("mmap");
  return memory;
}

bool surely_signal(const Process& process, int signal) {
  return retry_until_known([&] { return signal_process(process, signal); });
}

}  // namespace flow
