#include "daemon/store/vfs.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "shared/os/file.hpp"

namespace flow {
namespace {

constexpr std::size_t kLongestPlainDatabasePath = 480;
constexpr std::string_view kWayThroughDescriptor = "/proc/self/fd/";

sqlite3_vfs& usual_vfs() {
  static sqlite3_vfs* const vfs = sqlite3_vfs_find(nullptr);
  return *vfs;
}

/// What has been written to a write-ahead log, and is yet to reach the kernel. No other connection
/// looks at a commit before it is synced, and this one's other calls write it out first.
class GatheredWrites {
 public:
  /// It lies behind the usual VFS's own part of the file.
  static GatheredWrites& of(sqlite3_file* file) {
    return *reinterpret_cast<GatheredWrites*>(reinterpret_cast<char*>(file) + usual_vfs().szOsFile);
  }

  explicit GatheredWrites(sqlite3_file* file)
      : file_(file), usual_(*file->pMethods), methods_(usual_) {
    methods_.xWrite = [](sqlite3_file* self, const void* bytes, int size, sqlite3_int64 offset) {
      return of(self).add({static_cast<const char*>(bytes), static_cast<std::size_t>(size)},
                          offset);
    };
    methods_.xSync = after_writing<&sqlite3_io_methods::xSync>;
    methods_.xRead = after_writing<&sqlite3_io_methods::xRead>;
    methods_.xTruncate = after_writing<&sqlite3_io_methods::xTruncate>;
    methods_.xFileSize = after_writing<&sqlite3_io_methods::xFileSize>;
    methods_.xClose = [](sqlite3_file* self) {
      const int code = of(self).write_out();
      self->pMethods = &of(self).usual_;
      std::destroy_at(&of(self));
      const int closed = self->pMethods->xClose(self);
      return code != SQLITE_OK ? code : closed;
    };
    file->pMethods = &methods_;
  }

 private:
  /// The usual VFS takes less than 128 KiB at once.
  static constexpr std::size_t kMostBytes = std::size_t{96} << 10;

  template <auto Method, typename... Arguments>
  static int after_writing(sqlite3_file* file, Arguments... arguments) {
    const int code = of(file).write_out();
    return code != SQLITE_OK ? code : (of(file).usual_.*Method)(file, arguments...);
  }

  int add(std::string_view bytes, sqlite3_int64 offset) noexcept {
    if (offset != start_ + std::ssize(bytes_) || bytes_.size() + bytes.size() > kMostBytes) {
      if (const int code = write_out(); code != SQLITE_OK) return code;
      start_ = offset;
    }
    bytes_ += bytes;
    return SQLITE_OK;
  }

  int write_out() {
    if (bytes_.empty()) return SQLITE_OK;
    const int code = usual_.xWrite(file_, bytes_.data(), static_cast<int>(bytes_.size()), start_);
    bytes_.clear();
    return code;
  }

  sqlite3_file* file_;
  const sqlite3_io_methods& usual_;
  sqlite3_io_methods methods_;
  sqlite3_int64 start_ = 0;
  std::string bytes_;
};

int open_for_sqlite(sqlite3_vfs* /*self*/, const char* path, sqlite3_file* file, int flags,
                    int* given_flags) {
  const int code = usual_vfs().xOpen(&usual_vfs(), path, file, flags, given_flags);
  if (code == SQLITE_OK && (flags & SQLITE_OPEN_WAL) != 0)
    std::construct_at(&GatheredWrites::of(file), file);
  return code;
}

/// The usual one resolves links, which would make a short path long again.
int complete_path(sqlite3_vfs* /*self*/, const char* path, int room, char* full) {
  const std::string_view text = path;
  if (!text.starts_with(kWayThroughDescriptor))
    return usual_vfs().xFullPathname(&usual_vfs(), path, room, full);
  if (text.size() >= static_cast<std::size_t>(room)) return SQLITE_CANTOPEN;
  full[text.copy(full, text.size())] = '\0';
  return SQLITE_OK;
}

}  // namespace

const char* flowd_vfs() {
  static sqlite3_vfs vfs = usual_vfs();
  static std::once_flag registered;
  std::call_once(registered, [] {
    vfs.zName = "flowd";
    vfs.szOsFile += sizeof(GatheredWrites);
    vfs.xOpen = open_for_sqlite;
    vfs.xFullPathname = complete_path;
    sqlite3_vfs_register(&vfs, 0);
  });
  return vfs.zName;
}

std::string sqlite_path(const std::string& path) {
  const std::filesystem::path real = std::filesystem::weakly_canonical(path);
  if (real.native().size() <= kLongestPlainDatabasePath) return path;
  // Never closed: connections share the path by which the first of them opened the log's index.
  static std::map<std::string, int> folders;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  const std::string folder = real.parent_path();
  if (!folders.contains(folder)) folders.emplace(folder, open_file(folder, O_PATH).release());
  // The dot lets SQLite open the folder itself, to sync it, without following a link.
  return std::string(kWayThroughDescriptor) + std::to_string(folders[folder]) + "/./" +
         real.filename().string();
}

}  // namespace flow
