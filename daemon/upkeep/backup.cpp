#include "daemon/upkeep/backup.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "daemon/store/backups.hpp"
#include "daemon/store/database.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/supervisor/attempt_file.hpp"
#include "shared/supervisor/spool.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 2> kFilesInBackup{"flowd.key", "flowd.toml"};
constexpr std::size_t kLargestFileInBackup = std::size_t{16} << 20;

/// A file beside the backup, which is deleted unless it has become the backup.
struct BackupDraft {
  explicit BackupDraft(const std::string& target)
      : path(target + ".partial-" + random_id(8)),
        file(open_file(path, O_WRONLY | O_CREAT | O_EXCL)) {}
  BackupDraft(const BackupDraft&) = delete;
  BackupDraft& operator=(const BackupDraft&) = delete;
  ~BackupDraft() { ::unlink(path.c_str()); }

  std::string path;
  Fd file;
};

void check_backup_target(const Home& home, const std::filesystem::path& path) {
  if (!path.is_absolute()) throw invalid("'path' must be absolute");
  if (!std::filesystem::exists(path)) return;
  if (std::filesystem::is_directory(path)) {
    throw invalid(fmt::format("{} is a folder: name a file, such as {}", path.string(),
                              (path / "flowd.backup").string()));
  }
  const bool in_home =
      std::filesystem::equivalent(std::filesystem::canonical(path).parent_path(), home.path());
  const bool replaceable =
      !in_home && std::filesystem::is_regular_file(path) &&
      (std::filesystem::is_empty(path) || store::backup_state(path) == BackupState::kUntouched);
  if (replaceable) return;
  throw conflict(
      fmt::format("{} exists. Only an earlier backup outside the home is replaced: name a new file",
                  path.string()));
}

/// False where its file is gone.
bool pack_log(Database& copy, const LogFiles& logs, const FiledLog& log) {
  const std::unique_ptr<LogReader> reader = logs.open(log.attempt, log.executor);
  if (!reader) return false;
  reader->split_by_time();
  while (const std::optional<LogChunk> chunk = reader->next()) {
    if (chunk->time)
      store::pack_piece(
          copy, {PackedPiece::Kind::kTime, log.attempt.text(), {format_time(*chunk->time)}});
    const bool is_stdout = chunk->stream == OutputStream::kStdout;
    store::pack_piece(copy, {is_stdout ? PackedPiece::Kind::kStdout : PackedPiece::Kind::kStderr,
                             log.attempt.text(),
                             {std::string(chunk->bytes)}});
  }
  return true;
}

/// Gives the number of logs that it did not find.
std::size_t pack_home(const Home& home, const LogFiles& logs, const std::string& copy_path) {
  Database copy(copy_path, Database::Mode::kWrite);
  std::size_t missing = 0;
  for (const FiledLog& log : store::begin_packing(copy)) {
    if (!pack_log(copy, logs, log)) ++missing;
  }
  for (const std::string_view name : kFilesInBackup) {
    if (!std::filesystem::exists(home.file(name))) continue;
    store::pack_piece(copy, {.name = std::string(name),
                             .bytes = {read_file(home.file(name), kLargestFileInBackup)}});
  }
  store::end_packing(copy);
  return missing;
}

class BackupUnpacker {
 public:
  explicit BackupUnpacker(const Home& home) : home_(home), spool_(home.path()) { spool_.create(); }

  void take(const PackedPiece& piece) {
    if (piece.name.contains('/')) {
      throw unavailable(fmt::format("The backup in {} is damaged: use another", home_.database()));
    }
    if (piece.kind != PackedPiece::Kind::kFile) return append_to_log(piece);
    // The settings that flowd is starting with may suit this machine better.
    if (home_.file(piece.name) == home_.config() && std::filesystem::exists(home_.config())) return;
    write_all(create(home_.file(piece.name)).get(), piece.bytes.bytes);
  }

 private:
  static Fd create(const std::string& path) { return open_file(path, O_RDWR | O_CREAT | O_TRUNC); }

  void append_to_log(const PackedPiece& piece) {
    if (!log_ || piece.name != log_name_) {
      log_.emplace(create(spool_.log(piece.name)));
      log_name_ = piece.name;
      log_time_.reset();
    }
    if (piece.kind == PackedPiece::Kind::kTime) {
      log_time_ = parse_time(piece.bytes.bytes);
      return;
    }
    const bool is_stdout = piece.kind == PackedPiece::Kind::kStdout;
    log_->append(is_stdout ? OutputStream::kStdout : OutputStream::kStderr, piece.bytes.bytes,
                 log_time_);
  }

  const Home& home_;
  Spool spool_;
  std::string log_name_;
  std::optional<WallTime> log_time_;
  std::optional<AttemptWriter> log_;
};

}  // namespace

WrittenBackup write_backup(const Home& home, const LogFiles& logs, const std::string& path) try {
  check_backup_target(home, path);
  const BackupDraft draft(path);
  store::copy_database(home.database(), draft.path);
  const std::size_t missing_logs = pack_home(home, logs, draft.path);
  if (::fsync(draft.file.get()) != 0) throw_errno("fsync");
  std::filesystem::rename(draft.path, path);
  const Fd folder = open_file(std::filesystem::path(path).parent_path(), O_RDONLY | O_DIRECTORY);
  if (::fsync(folder.get()) != 0) throw_errno("fsync");
  return {std::filesystem::file_size(path), missing_logs};
} catch (const std::system_error& error) {
  throw invalid(fmt::format("Cannot write {}: {}. Name a file in a folder that you can write to",
                            path, error.code().message()));
} catch (const StorageError& error) {
  throw unavailable(fmt::format("Cannot write {}: {}. Check the disk's space", path, error.what()));
}

bool unpack_backup(const Home& home) {
  const BackupState state = store::backup_state(home.database());
  if (state == BackupState::kNotABackup) return false;
  if (state == BackupState::kUntouched) {
    // They belong to the database that the backup was copied over, and would corrupt it.
    std::filesystem::remove(home.database() + "-wal");
    std::filesystem::remove(home.database() + "-shm");
  }
  Database db(home.database(), Database::Mode::kWrite);
  BackupUnpacker unpacker(home);
  store::each_packed_piece(db, [&](const PackedPiece& piece) { unpacker.take(piece); });
  if (::syncfs(open_file(home.path(), O_RDONLY | O_DIRECTORY).get()) != 0) throw_errno("syncfs");
  store::drop_packed_pieces(db);
  return true;
}

}  // namespace flow
