#include "shared/os/restrictions.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <string>
#include <system_error>

#include "shared/os/file.hpp"

namespace flow {
namespace {

using Resource = decltype(RLIMIT_CPU);

constexpr std::array kLiftedResources{RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_AS,
                                      RLIMIT_NPROC};
constexpr rlim_t kUsualStackBytes = rlim_t{8} << 20U;
constexpr rlim_t kEndlessLimit = std::numeric_limits<std::int64_t>::max();

void set_soft_limit(Resource resource, rlim_t wanted) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  const rlimit raised{wanted, std::max(wanted, limit.rlim_max)};
  if (::setrlimit(resource, &raised) == 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(resource, &limit);
}

std::string proc_entry(pid_t pid, const char* name) {
  return "/proc/" + std::to_string(pid) + '/' + name;
}

std::string proc_text_or_empty(pid_t pid, const char* name) try {
  return read_file(proc_entry(pid, name), std::size_t{1} << 16U);
} catch (const std::system_error&) {
  return {};
}

template <Resource kResource, rlim_t kAmple = kEndlessLimit>
std::int64_t shortfall_of_limit(pid_t pid) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::prlimit(pid, kResource, nullptr, &limit);
  return static_cast<std::int64_t>(kAmple - std::min(kAmple, limit.rlim_max));
}

// What the first process has too is the machine's or the container's, and nobody is spared it.
std::int64_t status_beyond_first(pid_t pid, const char* line) {
  const auto has_it = [&](pid_t whose) {
    return proc_text_or_empty(whose, "status").contains(line);
  };
  return has_it(pid) && !has_it(1) ? 1 : 0;
}

std::int64_t namespace_apart(pid_t pid, const char* name) {
  struct stat first{};
  struct stat own{};
  const bool known = ::stat(proc_entry(1, name).c_str(), &first) == 0 &&
                     ::stat(proc_entry(pid, name).c_str(), &own) == 0;
  return known && first.st_ino != own.st_ino ? 1 : 0;
}

constexpr auto kRestrictionKinds = std::to_array<std::int64_t (*)(pid_t)>({
    [](pid_t pid) -> std::int64_t { return std::max(::getpriority(PRIO_PROCESS, pid), 0); },
    [](pid_t pid) -> std::int64_t { return ::sched_getscheduler(pid) == SCHED_IDLE ? 1 : 0; },
    shortfall_of_limit<RLIMIT_CPU>,
    shortfall_of_limit<RLIMIT_FSIZE>,
    shortfall_of_limit<RLIMIT_DATA>,
    shortfall_of_limit<RLIMIT_AS>,
    shortfall_of_limit<RLIMIT_STACK, kUsualStackBytes>,
    shortfall_of_limit<RLIMIT_NPROC, 4096>,
    shortfall_of_limit<RLIMIT_NOFILE, 4096>,
    [](pid_t pid) { return status_beyond_first(pid, "\nNoNewPrivs:\t1"); },
    [](pid_t pid) { return status_beyond_first(pid, "\nSeccomp:\t2"); },
    [](pid_t pid) { return namespace_apart(pid, "ns/mnt"); },
    [](pid_t pid) { return namespace_apart(pid, "ns/net"); },
    // Only root can see the first process's namespaces, and others need this one to make any.
    [](pid_t pid) -> std::int64_t {
      return proc_text_or_empty(pid, "uid_map") != proc_text_or_empty(1, "uid_map") ? 1 : 0;
    },
});

}  // namespace

void shed_restrictions() {
  for (const Resource resource : kLiftedResources) set_soft_limit(resource, RLIM_INFINITY);
  set_soft_limit(RLIMIT_STACK, kUsualStackBytes);

  const sched_param usual{};
  ::sched_setscheduler(0, SCHED_OTHER, &usual);
  ::setpriority(PRIO_PROCESS, 0, 0);
  constexpr int kIoPriorityOfProcess = 1;
  ::syscall(SYS_ioprio_set, kIoPriorityOfProcess, 0, 0);

  cpu_set_t all;
  std::memset(&all, 0xFF, sizeof all);
  ::sched_setaffinity(0, sizeof all, &all);

  const Fd score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  std::ignore = ::write(score.get(), "0", 1);
}

Restrictions::Restrictions() {
  own_.reserve(kRestrictionKinds.size());
  for (const auto measure : kRestrictionKinds) own_.push_back(measure(::getpid()));
}

bool Restrictions::is_freer(pid_t other) const {
  if (other <= 0) return false;  // It is in another pid namespace, where nothing can be told of it.
  bool spared = false;
  for (std::size_t kind = 0; kind < own_.size() && !spared; ++kind) {
    spared = own_[kind] > 0 && kRestrictionKinds.at(kind)(other) < own_[kind];
  }
  for (std::size_t kind = 0; kind < own_.size() && spared; ++kind) {
    if (kRestrictionKinds.at(kind)(other) > own_[kind]) return false;
  }
  return spared;
}

}  // namespace flow
