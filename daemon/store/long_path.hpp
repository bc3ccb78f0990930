#pragma once

#include <string>

namespace flow {

/// What to give SQLite, which takes no path longer than 512 bytes, in order to open a file.
struct SqliteAddress {
  std::string path;
  std::string vfs;  ///< Empty for the default.
};

/// Throws std::system_error.
SqliteAddress sqlite_address(const std::string& path);

}  // namespace flow
