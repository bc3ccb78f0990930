#pragma once

#include <string>

// How SQLite reaches its files.
namespace flow {

/// The name of the VFS for every connection. It is the usual one, except that it gives the kernel a
/// commit's pages in one call and not in two for each, and that it takes what `sqlite_path` gives.
const char* flowd_vfs();

/// SQLite takes no path longer than 512 bytes, so this may be another way to the same file. Throws
/// std::system_error.
std::string sqlite_path(const std::string& path);

}  // namespace flow
