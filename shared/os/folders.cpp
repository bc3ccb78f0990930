#include "shared/os/folders.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>
#include <thread>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

/// Each level costs a descriptor, so deeper folders are moved to the top to be deleted from there.
constexpr int kDeepestRemoval = 32;

/// Gives false, and errno says why, where the list may lack names.
bool read_folder(int parent, const char* path, std::vector<std::string>& names) {
  Fd folder(::openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return false;
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::fdopendir(folder.get()), ::closedir);
  if (!stream) return false;
  folder.release();
  for (;;) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) return errno == 0;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
}

class TreeRemover {
 public:
  void remove(int parent, const char* name, int depth) {
    if (::unlinkat(parent, name, 0) == 0 || errno != EISDIR) return;
    // A mount point gives EBUSY here.
    if (::unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != ENOTEMPTY) return;
    ::fchmodat(parent, name, S_IRWXU, 0);
    if (depth == kDeepestRemoval) {
      hoisted_.push_back(random_id(16));
      std::ignore = ::renameat(parent, name, top_, hoisted_.back().c_str());
      return;
    }
    const Fd folder(::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!folder) return;
    if (depth == 0) top_ = folder.get();
    std::vector<std::string> entries;
    read_folder(folder.get(), ".", entries);
    for (const std::string& entry : entries) {
      remove(folder.get(), entry.c_str(), depth + 1);
    }
    while (depth == 0 && !hoisted_.empty()) {
      const std::string entry = std::move(hoisted_.back());
      hoisted_.pop_back();
      remove(top_, entry.c_str(), 1);
    }
    ::unlinkat(parent, name, AT_REMOVEDIR);
  }

 private:
  int top_ = -1;
  std::vector<std::string> hoisted_;
};

/// The coarsest filesystems count in steps of two seconds.
constexpr std::chrono::milliseconds kLongestTickPause{2048};

std::int64_t nanoseconds_of(const timespec& time) {
  // Any time can be set on a file, so this may wrap.
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000U +
                                   static_cast<std::uint64_t>(time.tv_nsec));
}

}  // namespace

std::vector<std::string> list_folder(const std::string& path) {
  std::vector<std::string> names;
  if (!read_folder(AT_FDCWD, path.c_str(), names) && errno != ENOENT) throw_errno(path);
  return names;
}

Fd open_if_present(const std::string& path, int flags) {
  Fd file(::open(path.c_str(), flags | O_CLOEXEC));
  if (!file && errno != ENOENT) throw_errno(path);
  return file;
}

bool is_surely_absent(const std::string& path) {
  return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT;
}

bool make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), S_IRWXU) == 0) return true;
  if (errno != EEXIST) throw_errno(path);
  return false;
}

void remove_tree(const std::string& path) { TreeRemover().remove(AT_FDCWD, path.c_str(), 0); }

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
    if (!std::ranges::contains(*entries_, now, &Entry::changed_ns)) return true;
    std::this_thread::sleep_for(pause);
  }
  return false;
}

}  // namespace flow
