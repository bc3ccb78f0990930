#include "shared/os/folder_snapshot.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <functional>
#include <thread>

namespace flow {
namespace {

/// The coarsest filesystems count in steps of two seconds.
constexpr std::chrono::milliseconds kLongestTickPause{2048};

std::int64_t nanoseconds_of(const timespec& time) {
  // Any time can be set on a file, so this may wrap.
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
                                   static_cast<std::uint64_t>(time.tv_nsec));
}

}  // namespace

FolderSnapshot::FolderSnapshot(std::string folder, std::size_t most_entries)
    : folder_(std::move(folder)), most_entries_(most_entries), entries_(read_entries()) {
  if (entries_ && !entries_->empty() && !await_next_tick()) entries_.reset();
}

bool FolderSnapshot::has_new_content() const {
  if (!entries_) {
    std::error_code unreadable;
    return !std::filesystem::is_empty(folder_, unreadable);
  }
  const auto is_same = [](const Entry& before, const Entry& after) {
    return before.fingerprint == after.fingerprint &&
           (before.changed_ns == after.changed_ns || before.links != after.links);
  };
  const std::optional<std::vector<Entry>> now = read_entries();
  return !now || (!now->empty() && !std::ranges::equal(*entries_, *now, is_same));
}

std::optional<std::vector<FolderSnapshot::Entry>> FolderSnapshot::read_entries() const {
  namespace fs = std::filesystem;
  std::vector<Entry> entries;
  std::error_code error;
  fs::recursive_directory_iterator each(folder_, fs::directory_options::skip_permission_denied,
                                        error);
  if (error == std::errc::no_such_file_or_directory) return entries;
  for (; !error && each != fs::end(each); each.increment(error)) {
    struct stat status{};
    if (entries.size() == most_entries_) return std::nullopt;
    if (::lstat(each->path().c_str(), &status) != 0 && errno != EACCES) return std::nullopt;
    if (S_ISDIR(status.st_mode)) status = {.st_mode = status.st_mode};
    const std::string state =
        fmt::format("{} {} {} {} {}", status.st_mode, status.st_ino, status.st_size,
                    nanoseconds_of(status.st_mtim), each->path().native());
    entries.push_back(
        {std::hash<std::string>()(state), nanoseconds_of(status.st_ctim), status.st_nlink});
  }
  if (error) return std::nullopt;
  std::ranges::sort(entries, {}, &Entry::fingerprint);
  return entries;
}

bool FolderSnapshot::await_next_tick() const {
  for (std::chrono::milliseconds pause{1}; pause <= kLongestTickPause; pause *= 2) {
    // The filesystem's own clock, which may be another machine's.
    struct stat status{};
    if (::utimensat(AT_FDCWD, folder_.c_str(), nullptr, 0) != 0) return false;
    if (::stat(folder_.c_str(), &status) != 0) return false;
    const std::int64_t now = nanoseconds_of(status.st_ctim);
    if (std::ranges::count(*entries_, now, &Entry::changed_ns) == 0) return true;
    std::this_thread::sleep_for(pause);
  }
  return false;
}

}  // namespace flow
