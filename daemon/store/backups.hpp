#pragma once

#include <functional>
#include <string>
#include <vector>

#include "daemon/store/blob.hpp"
#include "daemon/store/pruning.hpp"

// A backup is a copy of the database with one more table, which holds the home's other files.
namespace flow {

/// A small file, or a stretch of a log.
struct PackedPiece {
  enum class Kind : std::uint8_t {
    kFile = 0,
    kStdout = 1,
    kStderr = 2,
    kTime = 3,  ///< In RFC 3339, of the pieces of that log that follow.
  };

  Kind kind = Kind::kFile;
  std::string name;  ///< The file's in the home, or the attempt's id.
  Blob bytes;
};

enum class BackupState : std::uint8_t { kNotABackup, kUntouched, kPartlyRestored };

}  // namespace flow

namespace flow::store {

/// Writes one snapshot into an empty file, through a connection of its own.
void copy_database(const std::string& from, const std::string& to);

/// Marks the copy as a backup, and gives the logs to pack. Attempts that are running will count as
/// those of another boot: lost, and never taken for unstarted.
std::vector<FiledLog> begin_packing(Database& copy);
void pack_piece(Database& copy, const PackedPiece& piece);
void end_packing(Database& copy);

/// Reads the file's header itself, so it must be no database that this process has open.
BackupState backup_state(const std::string& path);

/// Gives the pieces in the order in which they were packed.
void each_packed_piece(Database& db, const std::function<void(const PackedPiece&)>& visit);
/// Makes it an ordinary database.
void drop_packed_pieces(Database& db);

}  // namespace flow::store
