#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "shared/os/file.hpp"

namespace flow {

/// Without "." and "..". Empty where there is no such folder. Throws std::system_error.
std::vector<std::string> list_folder(const std::string& path);

/// Unset where there is no such file. Throws std::system_error.
Fd open_if_present(const std::string& path, int flags);

/// False also where that cannot be told.
bool is_surely_absent(const std::string& path);

/// For this user alone. Gives false where it exists already. Throws std::system_error.
bool make_private_folder(const std::string& path);

/// Deletes all that it can of a file or tree, however deep and whatever its modes. Follows no link
/// and enters no mount.
void remove_tree(const std::string& path);

/// The state of all that is in a folder, at any depth, taken without reading a file.
class FolderSnapshot {
 public:
  /// Times come in ticks, and a second change within one tick can leave no trace. So where a file
  /// has changed in the present tick, this waits for the next. It looks at `most_entries` at most.
  explicit FolderSnapshot(std::string folder, std::size_t most_entries = 50'000);

  /// Whether the folder differs now, and is not empty. Reading or linking to a file changes
  /// nothing, nor does a file that came and went. True where that cannot be told.
  [[nodiscard]] bool has_new_content() const;

 private:
  struct Entry {
    std::size_t fingerprint = 0;  ///< Of its path, its mode, and a file's inode, size and time.
    std::int64_t changed_ns = 0;  ///< This also shows a change that put the file's time back.
    std::uint64_t links = 0;
  };

  /// In order of fingerprint. Nothing where there are too many, or they cannot be read.
  [[nodiscard]] std::optional<std::vector<Entry>> read_entries() const;
  [[nodiscard]] bool await_next_tick() const;

  std::string folder_;
  std::size_t most_entries_;
  std::optional<std::vector<Entry>> entries_;
};

}  // namespace flow
