#include "daemon/store/long_path.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include <filesystem>
#include <map>
#include <mutex>

#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestPlainDatabasePath = 480;

/// The usual one resolves links, which would make the short path long again.
const char* verbatim_vfs() {
  static sqlite3_vfs vfs = *sqlite3_vfs_find(nullptr);
  vfs.zName = "verbatim";
  vfs.xFullPathname = [](sqlite3_vfs* /*self*/, const char* path, int room, char* full) {
    const std::string_view text = path;
    if (text.size() >= static_cast<std::size_t>(room)) return SQLITE_CANTOPEN;
    full[text.copy(full, text.size())] = '\0';
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&vfs, 0);
  return vfs.zName;
}

}  // namespace

SqliteAddress sqlite_address(const std::string& path) {
  const std::filesystem::path real = std::filesystem::weakly_canonical(path);
  if (real.native().size() <= kLongestPlainDatabasePath) return {path, ""};
  static const char* const vfs = verbatim_vfs();
  // Never closed: connections share the path by which the first of them opened the log's index.
  static std::map<std::string, int> folders;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string folder = real.parent_path();
  if (!folders.contains(folder)) folders.emplace(folder, open_file(folder, O_PATH).release());
  // The dot lets SQLite open the folder itself, to sync it, without following a link.
  return {"/proc/self/fd/" + std::to_string(folders[folder]) + "/./" + real.filename().string(),
          vfs};
}

}  // namespace flow
