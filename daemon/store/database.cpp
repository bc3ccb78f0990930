#include "daemon/store/database.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <unordered_map>

#include "daemon/store/long_path.hpp"
#include "daemon/store/schema.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

constexpr int kBusyTimeoutMs = 5000;

// The log is checkpointed at about 4 MB, which spreads those fsyncs over many runs.
constexpr const char* kWriterSettings = R"(
  PRAGMA synchronous = FULL;
  PRAGMA foreign_keys = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA secure_delete = FAST;
  PRAGMA cache_size = -4096;
  PRAGMA wal_autocheckpoint = 2000;
  PRAGMA journal_size_limit = 33554432;
)";

// A reader's cache is emptied by every commit, so a large one would only hold memory.
constexpr const char* kReaderSettings = "PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY;";

template <typename Call>
decltype(auto) with_storage_errors(Call call) {
  try {
    return call();
  } catch (const SQLite::Exception& error) {
    const int code = error.getErrorCode() & 0xff;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw damaged_database(error.what());
    throw StorageError(error.what(), code == SQLITE_FULL);
  }
}

int open_flags(Database::Mode mode) {
  if (mode == Database::Mode::kRead) return SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READONLY;
  const int create = mode == Database::Mode::kDraft ? SQLITE_OPEN_CREATE : 0;
  return SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_READWRITE | create;
}

/// Nothing where there is no such file.
std::optional<off_t> size_on_disk(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) return status.st_size;
  if (errno != ENOENT) throw_errno(path);
  return std::nullopt;
}

/// A database gets its name only once it is whole, so an empty one is always a damaged one. SQLite
/// would take it for new, and delete its log. The folder is synced when SQLite creates that log.
void create_database_if_new(const std::string& path) {
  constexpr off_t kHeaderBytes = 100;
  if (const auto size = size_on_disk(path)) {
    if (*size < kHeaderBytes) throw damaged_database("it is empty or cut short");
    return;
  }
  if (size_on_disk(path + "-wal") > 0) throw damaged_database("it is missing, and its log is not");
  const std::string draft = path + ".new";
  ::unlink(draft.c_str());
  {
    Database db(draft, Database::Mode::kDraft);
    store::create_schema(db);
  }
  if (std::rename(draft.c_str(), path.c_str()) != 0) throw_errno(path);
}

}  // namespace

StorageError damaged_database(const std::string& sign) {
  return {"the database is damaged (" + sign +
              "). Stop flowd and restore a backup, or move flowd.db and flowd.db-wal away to start "
              "afresh",
          false};
}

Query::~Query() { statement_->tryReset(); }

bool Query::next() {
  column_ = 0;
  return with_storage_errors([&] { return statement_->executeStep(); });
}

void Query::bind_null() { statement_->bind(++parameter_); }
void Query::bind_integer(std::int64_t value) { statement_->bind(++parameter_, value); }
void Query::bind_text(const std::string& text) {
  *work_ += std::ssize(text) / kBytesInUnitOfWork;
  statement_->bind(++parameter_, text);
}

void Query::bind_blob(const std::string& bytes) {
  *work_ += std::ssize(bytes) / kBytesInUnitOfWork;
  statement_->bind(++parameter_, static_cast<const void*>(bytes.data()),
                   static_cast<int>(bytes.size()));
}

bool Query::skip_null() {
  const bool null = statement_->isColumnNull(column_);
  if (null) ++column_;
  return null;
}

std::int64_t Query::read_integer() { return statement_->getColumn(column_++).getInt64(); }
std::string Query::read_bytes() {
  std::string bytes = statement_->getColumn(column_++).getString();
  *work_ += std::ssize(bytes) / kBytesInUnitOfWork;
  return bytes;
}

struct Database::Connection {
  struct SqlHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  Connection(const SqliteAddress& address, Mode mode)
      : handle(address.path, open_flags(mode), kBusyTimeoutMs, address.vfs) {
    // Or SQLite prepares a statement again for each value bound, to see if a better plan fits.
    sqlite3_db_config(handle.getHandle(), SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
  }

  SQLite::Database handle;
  std::unordered_map<std::string, std::unique_ptr<SQLite::Statement>, SqlHash, std::equal_to<>>
      statements;
  std::int64_t page_bytes = 0;
  std::int64_t claimed_chunks = 0;
};

Database::Database(const std::string& path, Mode mode) {
  // Counting allocations takes a lock that every connection would share.
  [[maybe_unused]] static const int once = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  try {
    const bool in_memory = path.empty();
    if (mode == Mode::kWrite && !in_memory) create_database_if_new(path);
    const SqliteAddress address = in_memory ? SqliteAddress{":memory:", ""} : sqlite_address(path);
    connection_ = with_storage_errors([&] { return std::make_unique<Connection>(address, mode); });
    if (in_memory) store::create_schema(*this);
    if (mode == Mode::kRead) script(kReaderSettings);
    if (mode != Mode::kWrite) return;
    // A database that is refused must stay as it was found.
    sqlite3* handle = connection_->handle.getHandle();
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    script(kWriterSettings);
    store::migrate(*this);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  } catch (const StorageError& error) {
    if (mode == Mode::kDraft) throw;
    throw StorageError("Cannot open " + path + ": " + error.what(), error.disk_full());
  }
}

Database::~Database() = default;

SQLite::Statement& Database::prepare(std::string_view sql) {
  auto& statements = connection_->statements;
  if (const auto known = statements.find(sql); known != statements.end()) return *known->second;
  std::string text(sql);
  auto statement = with_storage_errors(
      [&] { return std::make_unique<SQLite::Statement>(connection_->handle, text); });
  return *statements.emplace(std::move(text), std::move(statement)).first->second;
}

void Database::script(const std::string& sql) {
  with_storage_errors([&] { connection_->handle.exec(sql); });
}

std::int64_t Database::last_row() const { return connection_->handle.getLastInsertRowid(); }
std::int64_t Database::changes() const { return sqlite3_changes(connection_->handle.getHandle()); }

int Database::change_mark() const { return connection_->handle.getTotalChanges(); }

void Database::commit() {
  try {
    execute("COMMIT");
  } catch (const StorageError&) {
    // Where only the sync failed, the log holds a whole transaction, which recovery after a crash
    // would bring back though its callers were refused. The next one is written over it, so write
    // one that changes nothing. That serves even if its own sync fails too.
    roll_back();
    const int schema = one<int>("PRAGMA user_version").value();
    connection_->handle.tryExec("PRAGMA user_version = " + std::to_string(schema));
    throw;
  }
}

void Database::claim_space() {
  int chunk_bytes = 256 << 10;
  std::int64_t& page_bytes = connection_->page_bytes;
  if (page_bytes == 0) page_bytes = one<std::int64_t>("PRAGMA page_size").value_or(0);
  sqlite3_int64 bytes = one<std::int64_t>("PRAGMA page_count").value_or(0) * page_bytes;
  const std::int64_t chunks = (bytes + chunk_bytes - 1) / chunk_bytes;
  if (chunks == connection_->claimed_chunks) return;
  sqlite3* const handle = connection_->handle.getHandle();
  sqlite3_file_control(handle, "main", SQLITE_FCNTL_CHUNK_SIZE, &chunk_bytes);
  const bool on_disk = *sqlite3_db_filename(handle, "main") != '\0';
  if (on_disk &&
      sqlite3_file_control(handle, "main", SQLITE_FCNTL_SIZE_HINT, &bytes) != SQLITE_OK) {
    throw StorageError(sqlite3_errstr(SQLITE_FULL), true);
  }
  connection_->claimed_chunks = chunks;
}

void Database::roll_back() {
  if (sqlite3_get_autocommit(connection_->handle.getHandle()) == 0) execute("ROLLBACK");
}

void Database::undo_savepoint() {
  execute("ROLLBACK TO command");
  keep_savepoint();
}

}  // namespace flow
