#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace flow {

/// A pattern for paths: `*`, `?` and `[a-z]` within a name, `**` for any number of folders, `{a,b}`
/// for either, and a leading `!` to exclude. A backslash makes the next character plain.
struct Glob {
  struct Part {
    enum class Kind : std::uint8_t { kName, kPattern, kAnyFolders };

    Kind kind = Kind::kName;
    std::string text;  ///< The name itself, or a pattern for fnmatch(3).
  };

  /// Throws an Error that says how to mend it.
  explicit Glob(std::string_view text);

  std::string written;
  bool excludes = false;
  std::vector<std::vector<Part>> paths;  ///< One for each choice among its braces.
};

using FileVisitor = std::function<void(const std::string& path, const struct stat& status)>;

/// Visits each regular file that the globs choose, from `folder`, in the order of their names. The
/// last glob that matches a file or a folder above it decides. A wildcard matches hidden names, but
/// never `.git`. Links are followed, except to a folder that the search is already in. `on_folder`
/// is called now and then, and may throw to end the search.
/// Gives the globs that chose no file. Throws std::system_error for what it cannot read.
std::vector<std::string> find_files(int folder, std::span<const Glob> globs,
                                    const FileVisitor& visit,
                                    const std::function<void()>& on_folder);

}  // namespace flow
