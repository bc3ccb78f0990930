#include "shared/os/folders.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string_view>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

/// Each level costs a descriptor, so deeper folders are moved to the top to be deleted from there.
constexpr int kDeepestRemoval = 32;

std::vector<std::string> list_folder_at(int parent, const char* path) {
  Fd folder(::openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::fdopendir(folder.get()), ::closedir);
  std::vector<std::string> names;
  if (!stream) return names;
  folder.release();
  while (const dirent* entry = ::readdir(stream.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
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
    for (const std::string& entry : list_folder_at(folder.get(), ".")) {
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

}  // namespace

std::vector<std::string> list_folder(const std::string& path) {
  return list_folder_at(AT_FDCWD, path.c_str());
}

bool make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), S_IRWXU) == 0) return true;
  if (errno != EEXIST) throw_errno(path);
  return false;
}

void remove_tree(const std::string& path) { TreeRemover().remove(AT_FDCWD, path.c_str(), 0); }

}  // namespace flow
