#include "daemon/executors/live_use.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "shared/os/folders.hpp"
#include "shared/supervisor/attempt_file.hpp"

namespace flow {

std::optional<LiveUse> live_use_of(const Spool& spool, const AttemptId& id) try {
  const auto supervisor =
      read_supervisor(open_if_present(spool.attempt(id.text()), O_RDONLY).get());
  if (!supervisor || !supervisor->process()) return std::nullopt;
  const std::vector<Process> processes = descendants_of(supervisor->pid);
  if (processes.empty()) return std::nullopt;
  LiveUse use{std::ranges::min(processes, {}, &Process::started).pid};
  for (const Process& process : processes) {
    use.used.cpu += Duration(process.cpu_ticks * 1000 / ticks_in(std::chrono::seconds(1)));
    use.used.memory_bytes += process.resident_pages * ::sysconf(_SC_PAGESIZE);
  }
  return use;
} catch (const std::system_error&) {
  return std::nullopt;
}

}  // namespace flow
