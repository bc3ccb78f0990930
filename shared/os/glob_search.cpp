#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <utility>

#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/glob.hpp"

namespace flow {
namespace {

/// One walk serves all globs, and enters only the folders in which one can still choose a file.
class GlobSearch {
 public:
  GlobSearch(std::span<const Glob> globs, const FileVisitor& visit,
             const std::function<void()>& on_folder)
      : globs_(globs), visit_(visit), on_folder_(on_folder), has_chosen_(globs.size()) {}

  std::vector<std::string> run(int folder) {
    Progress start;
    for (std::size_t glob = 0; glob < globs_.size(); ++glob) {
      for (const auto& path : globs_[glob].paths) {
        start.add({glob, path.data(), path.data() + path.size()});
      }
    }
    enter(folder, ".", start);
    std::vector<std::string> idle;
    for (std::size_t glob = 0; glob < globs_.size(); ++glob) {
      if (!globs_[glob].excludes && !has_chosen_[glob]) idle.push_back(globs_[glob].written);
    }
    return idle;
  }

 private:
  using Kind = Glob::Part::Kind;
  using Folders = std::vector<std::pair<dev_t, ino_t>>;

  /// What is left of one path of a glob.
  struct Rest {
    std::size_t glob;
    const Glob::Part* next;
    const Glob::Part* end;

    bool operator==(const Rest&) const = default;
  };

  /// How far the globs have come at one place in the tree.
  struct Progress {
    std::vector<Rest> rests;
    std::vector<std::size_t> matched;  ///< The globs that match it, or a folder above it.

    void add(Rest rest) {
      if (rest.next == rest.end) return matched.push_back(rest.glob);
      if (std::ranges::contains(rests, rest)) return;
      rests.push_back(rest);
      if (rest.next->kind == Kind::kAnyFolders) add({rest.glob, rest.next + 1, rest.end});
    }
  };

  struct Entry {
    std::string name;
    unsigned char type = DT_UNKNOWN;
    bool listed = false;  ///< Otherwise only a glob that spells it out can match it.
  };

  [[nodiscard]] bool is_chosen(const Progress& at) const {
    return !at.matched.empty() && !globs_[std::ranges::max(at.matched)].excludes;
  }

  [[nodiscard]] bool may_choose(const Rest& rest, const Progress& at) const {
    return !globs_[rest.glob].excludes &&
           (at.matched.empty() || is_chosen(at) || rest.glob > std::ranges::max(at.matched));
  }

  static void advance(const Progress& from, const Entry& entry, Progress& to) {
    to.rests.clear();
    to.matched.clear();
    if (entry.listed) to.matched = from.matched;
    for (const Rest& rest : from.rests) {
      const Glob::Part& part = *rest.next;
      if (part.kind == Kind::kName ? part.text != entry.name : !entry.listed) continue;
      if (part.kind == Kind::kPattern && ::fnmatch(part.text.c_str(), entry.name.c_str(), 0) != 0) {
        continue;
      }
      to.add({rest.glob, rest.next + (part.kind == Kind::kAnyFolders ? 0 : 1), rest.end});
    }
  }

  [[noreturn]] void fail() const { throw_errno(path_.empty() ? "." : path_); }

  void list(int folder, std::vector<Entry>& entries) const {
    Fd readable(::openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    const auto close = [](DIR* open) { ::closedir(open); };
    const std::unique_ptr<DIR, decltype(close)> stream(readable ? ::fdopendir(readable.get())
                                                                : nullptr);
    if (!stream) fail();
    readable.release();
    for (errno = 0; const dirent* entry = ::readdir(stream.get()); errno = 0) {
      const std::string_view name = entry->d_name;
      if (name == "." || name == ".." || name == ".git") continue;
      entries.push_back({std::string(name), entry->d_type, true});
    }
    if (errno != 0) fail();
  }

  [[nodiscard]] std::vector<Entry> entries_to_try(int folder, const Progress& at) const {
    std::vector<Entry> entries;
    bool needs_listing = is_chosen(at);
    for (const Rest& rest : at.rests) {
      if (!may_choose(rest, at)) continue;
      if (rest.next->kind == Kind::kName) entries.push_back({rest.next->text});
      needs_listing = needs_listing || rest.next->kind != Kind::kName;
    }
    for (Entry& entry : entries) {
      entry.listed = entry.name != ".." && entry.name != "/" && entry.name != ".git";
    }
    if (needs_listing) list(folder, entries);
    std::ranges::sort(entries, {}, &Entry::name);
    entries.erase(std::ranges::unique(entries, {}, &Entry::name).begin(), entries.end());
    return entries;
  }

  void enter(int parent, const std::string& name, const Progress& at) {
    on_folder_();
    const Fd folder(::openat(parent, name.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    struct stat status{};
    if (!folder || ::fstat(folder.get(), &status) != 0) fail();
    entered_.emplace_back(status.st_dev, status.st_ino);
    if (!path_.empty() && !path_.ends_with('/')) path_ += '/';
    const std::size_t length = path_.size();
    Progress below;
    for (const Entry& entry : entries_to_try(folder.get(), at)) {
      path_.resize(length);
      path_ += entry.name;
      advance(at, entry, below);
      try_entry(folder.get(), entry, below);
    }
    entered_.pop_back();
  }

  [[nodiscard]] bool leads_back(const struct stat& folder) const {
    return std::ranges::contains(entered_, std::pair(folder.st_dev, folder.st_ino));
  }

  void try_entry(int folder, const Entry& entry, const Progress& at) {
    const bool chosen = is_chosen(at);
    const auto goes_on = [&](const Rest& rest) { return may_choose(rest, at); };
    if (!chosen && (entry.type == DT_REG || std::ranges::none_of(at.rests, goes_on))) return;
    struct stat status{};
    if (::fstatat(folder, entry.name.c_str(), &status, 0) != 0) {
      if (errno == ENOENT || errno == ELOOP) return;
      fail();
    }
    if (S_ISREG(status.st_mode) && chosen) {
      for (const std::size_t glob : at.matched) has_chosen_[glob] = true;
      visit_(path_, status);
    } else if (S_ISDIR(status.st_mode)) {
      // From ".." or "/", the way may well lead down through the same folders again.
      auto outer = entry.listed ? Folders() : std::exchange(entered_, {});
      if (!leads_back(status)) enter(folder, entry.name, at);
      if (!entry.listed) entered_ = std::move(outer);
    }
  }

  std::span<const Glob> globs_;
  const FileVisitor& visit_;
  const std::function<void()>& on_folder_;
  std::vector<bool> has_chosen_;
  std::string path_;
  Folders entered_;
};

}  // namespace

std::vector<std::string> find_files(int folder, std::span<const Glob> globs,
                                    const FileVisitor& visit,
                                    const std::function<void()>& on_folder) {
  return GlobSearch(globs, visit, on_folder).run(folder);
}

}  // namespace flow
