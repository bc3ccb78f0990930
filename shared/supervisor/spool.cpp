#include "shared/supervisor/spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <sys/resource.h>
#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/background_jobs.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/retry.hpp"
#include "shared/supervisor/attempt_file.hpp"

namespace flow {
namespace {

constexpr std::string_view kAttemptsFolder = "attempts";
constexpr std::string_view kLogsFolder = "logs";
constexpr std::string_view kSandboxesFolder = "sandboxes";
constexpr std::string_view kStateFolder = "state";
/// Supervisors outlive upgrades, so this name cannot change.
constexpr std::string_view kNotesFolder = "keepers";
constexpr std::string_view kInputSuffix = ".input.json";
constexpr std::array<std::string_view, 5> kSideFileSuffixes{".output", ".directive", ".script",
                                                            ".sealed", ".job-log"};

/// Its name can then go at once. Its blocks are freed with the last descriptor, which may wait for
/// the disk.
Fd hold_blocks(const std::string& path) {
  return Fd(::open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
}

/// In the background, unless so many wait there that steps could run short of descriptors.
void free_blocks(Fd held, BackgroundJobs& jobs) {
  constexpr rlim_t kMostHeld = 4096;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  if (!held || std::cmp_greater(held.get(), std::min(files.rlim_cur / 4, kMostHeld))) return;
  jobs.start([held = std::make_shared<Fd>(std::move(held))] { return BackgroundJobs::Sequel(); });
}

void write_input_file(const std::string& path, const std::string* json) {
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(),
            json != nullptr ? std::string_view(*json) : "{}");
}

}  // namespace

std::string Spool::path(std::string_view folder, std::string_view name) const {
  return (root_ + '/').append(folder).append("/").append(name);
}

void Spool::create() const {
  for (const auto folder :
       {kAttemptsFolder, kLogsFolder, kSandboxesFolder, kStateFolder, kNotesFolder}) {
    make_private_folder(path(folder, ""));
  }
}

std::string Spool::attempt(std::string_view id) const { return path(kAttemptsFolder, id); }

std::string Spool::log(std::string_view id) const { return path(kLogsFolder, id); }

std::string Spool::side_file(std::string_view id, SideFile which) const {
  return attempt(id).append(kSideFileSuffixes.at(static_cast<std::size_t>(which)));
}

std::string Spool::sandbox(std::string_view id) const { return path(kSandboxesFolder, id); }

std::string Spool::state(std::string_view run_id) const { return path(kStateFolder, run_id); }

std::string Spool::input(std::string_view sandbox_id) const {
  return sandbox(sandbox_id).append(kInputSuffix);
}

std::string Spool::note(const Leftover& leftover) const {
  return path(kNotesFolder,
              leftover.sandbox + '+' + leftover.attempt + '+' + leftover.supervisor.text());
}

std::vector<Leftover> Spool::leftovers() const {
  std::vector<Leftover> found;
  for (const std::string& name : list_folder(path(kNotesFolder, ""))) {
    const std::size_t first = name.find('+');
    const std::size_t last = name.rfind('+');
    std::optional<SupervisorRecord> supervisor = SupervisorRecord::parse(name.substr(last + 1));
    if (first == last || !supervisor) continue;
    found.push_back(
        {name.substr(0, first), name.substr(first + 1, last - first - 1), std::move(*supervisor)});
  }
  return found;
}

void Spool::open_sandbox(std::string_view id, const std::string* input_json) const {
  if (make_private_folder(sandbox(id))) {
    write_input_file(input(id), input_json);
    return;
  }
  // An earlier daemon may have left half a file, or a whole one that a step is reading.
  const std::string fresh = input(id) + ".new";
  write_input_file(fresh, input_json);
  if (std::rename(fresh.c_str(), input(id).c_str()) != 0) throw_errno(fresh);
}

std::vector<std::string> Spool::some_of_sandbox(std::string_view id) const {
  constexpr std::size_t kMostNames = 32;
  std::vector<std::string> names;
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(sandbox(id), failure), end;
       !failure && entry != end && names.size() < kMostNames; entry.increment(failure)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

void Spool::remove_sandbox(std::string_view id, BackgroundJobs& jobs) const {
  const std::string file = input(id);
  const std::string folder = sandbox(id);
  std::array held{hold_blocks(file), hold_blocks(folder)};
  ::unlink(file.c_str());
  if (::rmdir(folder.c_str()) != 0 && errno != ENOENT) throw_away(folder, jobs);
  for (Fd& each : held) free_blocks(std::move(each), jobs);
}

void Spool::remove_state_if_empty(std::string_view run_id, BackgroundJobs& jobs) const {
  const std::string folder = state(run_id);
  Fd held = hold_blocks(folder);
  if (::rmdir(folder.c_str()) == 0) free_blocks(std::move(held), jobs);
}

void Spool::throw_away(const std::string& doomed, BackgroundJobs& jobs) const {
  // Within one folder, as moving a read-only folder to another is not allowed.
  std::string trash = sandbox("trash-" + random_id(16));
  if (std::rename(doomed.c_str(), trash.c_str()) != 0) trash = doomed;
  jobs.start([trash] {
    remove_tree(trash);
    return BackgroundJobs::Sequel();
  });
}

void Spool::remove_side_files(std::string_view id) const {
  for (const std::string_view suffix : kSideFileSuffixes) remove_tree(attempt(id).append(suffix));
}

void Spool::retire(std::string_view id) const try {
  const std::string live = attempt(id);
  const Fd file = retry_while(is_shortage, [&] { return open_if_present(live, O_RDWR); });
  if (!file) return;
  if (strip_result(file.get()) > kMaxInlineLogBytes) {
    std::ignore = std::rename(live.c_str(), log(id).c_str());
  } else {
    ::unlink(live.c_str());
  }
} catch (const std::system_error&) {
  return;  // It may hold a log.
}

void Spool::clear_except(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open,
                         BackgroundJobs& jobs) const try {
  std::set<std::string> live;
  for (const SandboxId& id : open) live.insert(id.text());
  for (const Orphan& orphan : orphans) live.insert({orphan.id.text(), orphan.sandbox.text()});
  for (const std::string& name : list_folder(path(kAttemptsFolder, ""))) {
    const std::string id = name.substr(0, name.find('.'));
    if (live.contains(id)) continue;
    name == id ? retire(id) : throw_away(attempt(name), jobs);
  }
  for (const std::string& name : list_folder(path(kSandboxesFolder, ""))) {
    const std::size_t suffix = name.ends_with(kInputSuffix) ? kInputSuffix.size() : 0;
    if (!live.contains(name.substr(0, name.size() - suffix))) throw_away(sandbox(name), jobs);
  }
} catch (const std::system_error&) {
  return;  // What stays does no harm, and the next daemon looks again.
}

std::unique_ptr<LogReader> Spool::open_log(std::string_view id) const {
  // In the order that `retire` moves it, so that it cannot slip between the two.
  for (const std::string& name : {attempt(id), log(id)}) {
    if (Fd file = open_if_present(name, O_RDONLY)) return read_log_file(std::move(file));
  }
  return nullptr;
}

void Spool::remove_log(std::string_view id) const {
  ::unlink(attempt(id).c_str());
  ::unlink(log(id).c_str());
}

}  // namespace flow
