#include "daemon/process/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <span>

#include "daemon/base/log.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

namespace flow {
namespace {

/// Loading the libraries maps megabytes of symbol tables and set-up code, OpenSSL's above all, that
/// are never read again. Any page that is wanted after all comes back from its file.
int release_loader_pages(dl_phdr_info* library, std::size_t /*size*/, void* /*data*/) {
  if (library->dlpi_name[0] != '/') return 0;
  const auto page = static_cast<std::uintptr_t>(::getpagesize());
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
    const std::uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t first = (start + page - 1) / page * page;
    const std::uintptr_t end = (start + segment.p_memsz) / page * page;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    if (first < end) ::madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
  }
  return 0;
}

}  // namespace

void prepare_process() {
  ::umask(S_IRWXG | S_IRWXO);
  // Both would end the daemon where an error from write(2) will do.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  // Each arena keeps its own freed memory, and by default there are eight for every core.
  ::mallopt(M_ARENA_MAX, 4);
  ::dl_iterate_phdr(release_loader_pages, nullptr);
}

void report_ready() {
  std::ignore = ::write(STDERR_FILENO, "", 1);
  ::dup2(open_file("/dev/null", O_WRONLY).get(), STDERR_FILENO);
}

void announce_start(const Home& home, const Config& config,
                    const std::vector<std::string>& addresses) {
  log_event("daemon_started", {{"pid", ::getpid()},
                               {"version", FLOW_VERSION},
                               {"on_demand", config.on_demand},
                               {"listen", addresses}});
  if (config.on_demand) return report_ready();
  std::string line = fmt::format("flowd {} serves {}", FLOW_VERSION, home.path());
  for (const std::string& address : addresses) line += ", and http://" + address;
  std::fprintf(stderr, "%s\n", line.c_str());
}

void end_process(const Home& home, const Config& config, StopCause cause) {
  log_event("daemon_stopped", {{"pid", ::getpid()}, {"reason", name_of(cause)}});
  // Whoever stops a daemon that they started also decides when the next one starts.
  if (cause == StopCause::kSignal && !config.on_demand) set_stop_mark(home);
  // A home that was deleted may have been made again, with another daemon's socket in it.
  if (cause != StopCause::kHomeDeleted) ::unlink(home.socket().c_str());
  if (cause == StopCause::kRestart && !config.on_demand) {
    try {
      exec_with_own_arguments(own_program());
    } catch (const std::exception& error) {
      std::fprintf(stderr, "flowd: Cannot restart: %s\n", error.what());
      ::_exit(1);
    }
  }
#ifdef __SANITIZE_ADDRESS__
  __lsan_do_leak_check();
#endif
  ::_exit(0);  // Other threads still run, so no destructor may.
}

}  // namespace flow
