#pragma once

#include <cstdint>
#include <string>

#include "shared/protocol/home.hpp"

namespace flow {

class LogFiles;

struct WrittenBackup {
  std::uint64_t bytes = 0;
  std::size_t missing_logs = 0;
};

/// Writes the database, the sealing key, flowd.toml and the logs of ended attempts to one 0600
/// file. It never holds up the writer. Throws Error.
WrittenBackup write_backup(const Home& home, const LogFiles& logs, const std::string& path);

/// Where flowd.db is a backup, puts its files back in the home, and gives true. Call it with the
/// home's lock, before anything opens the database or the key. A crash in it loses nothing.
bool unpack_backup(const Home& home);

}  // namespace flow
