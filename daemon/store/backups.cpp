#include "daemon/store/backups.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "daemon/store/database.hpp"
#include "daemon/store/sql.hpp"
#include "shared/os/file.hpp"

namespace flow::store {

void copy_database(const std::string& from, const std::string& to) {
  Database(from, Database::Mode::kRead).execute("VACUUM INTO ?", to);
}

std::vector<FiledLog> begin_packing(Database& copy) {
  // The file gets its name only once it is whole and synced, so it needs no journal.
  copy.script(R"(
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    BEGIN;
    PRAGMA application_id = 0x464C5742;
    CREATE TABLE packed_pieces (key INTEGER PRIMARY KEY, kind INTEGER, name TEXT, bytes BLOB);
    UPDATE attempts SET boot_id = '' WHERE status = {attempt_running};
    UPDATE runs SET host_boot_id = '' WHERE status < {run_succeeded} AND host <> 0;)"_sql);
  std::vector<FiledLog> logs;
  copy.each("SELECT run_id, key, executor FROM attempts WHERE log_in_file", [&](Query& row) {
    logs.push_back({{row.read<RunId>(), row.read<AttemptKey>()}, row.read<ExecutorKind>()});
  });
  // A restore puts every log in the home, where a local attempt's is looked for.
  copy.execute("UPDATE attempts SET executor = ?1 WHERE log_in_file AND executor <> ?1",
               ExecutorKind::kLocal);
  return logs;
}

void pack_piece(Database& copy, const PackedPiece& piece) {
  copy.execute("INSERT INTO packed_pieces VALUES (NULL, ?, ?, ?)", piece.kind, piece.name,
               piece.bytes);
}

void end_packing(Database& copy) { copy.commit(); }

BackupState backup_state(const std::string& path) {
  // From SQLite's file format. The application id is that of begin_packing, as text.
  constexpr std::size_t kWriteVersionAt = 18;
  constexpr char kWriteAheadLogVersion = 2;
  constexpr std::size_t kApplicationIdAt = 68;
  constexpr std::string_view kApplicationId = "FLWB";
  std::array<char, kApplicationIdAt + kApplicationId.size()> header{};
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || ::pread(file.get(), header.data(), header.size(), 0) != std::ssize(header) ||
      !std::string_view(header.data(), header.size()).ends_with(kApplicationId)) {
    return BackupState::kNotABackup;
  }
  return header[kWriteVersionAt] == kWriteAheadLogVersion ? BackupState::kPartlyRestored
                                                          : BackupState::kUntouched;
}

void each_packed_piece(Database& db, const std::function<void(const PackedPiece&)>& visit) {
  // The header may lag behind a write-ahead log in which the table is gone.
  if (db.one<std::int64_t>("PRAGMA application_id") == 0) return;
  db.each("SELECT kind, name, bytes FROM packed_pieces ORDER BY key", [&](Query& row) {
    visit({row.read<PackedPiece::Kind>(), row.read<std::string>(), row.read<Blob>()});
  });
}

void drop_packed_pieces(Database& db) {
  db.script("BEGIN; DROP TABLE IF EXISTS packed_pieces; PRAGMA application_id = 0; COMMIT;");
}

}  // namespace flow::store
