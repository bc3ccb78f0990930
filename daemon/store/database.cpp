#include "daemon/store/database.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <unordered_map>

#include "daemon/store/schema.hpp"
#include "daemon/store/vfs.hpp"
#include "shared/base/error.hpp"

namespace flow {
namespace {

constexpr int kBusyTimeoutMs = 5000;

/// About 4 MB, which spreads a checkpoint's fsyncs over many runs.
constexpr int kPagesInLongLog = 2000;

// The largest input fits below cache_spill. Pages that spill are written twice.
constexpr const char* kWriterSettings = R"(
  PRAGMA synchronous = FULL;
  PRAGMA foreign_keys = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA secure_delete = FAST;
  PRAGMA cache_size = -4096;
  PRAGMA cache_spill = 8192;
  PRAGMA journal_size_limit = 33554432;
)";

// A reader's cache is emptied by every commit, so a large one would only hold memory.
constexpr const char* kReaderSettings = "PRAGMA cache_size = -512; PRAGMA temp_store = MEMORY;";

[[noreturn]] void throw_storage_error(int extended_code, const char* message) {
  const int code = extended_code & 0xff;
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) throw damaged_database(message);
  throw StorageError(message, code == SQLITE_FULL);
}

template <typename Call>
decltype(auto) with_storage_errors(Call call) {
  try {
    return call();
  } catch (const SQLite::Exception& error) {
    throw_storage_error(error.getErrorCode(), error.what());
  }
}

void check_statement(sqlite3_stmt* statement, int code) {
  if (code != SQLITE_OK) throw_storage_error(code, sqlite3_errmsg(sqlite3_db_handle(statement)));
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

// A run's rows have some forty columns, and SQLiteCpp's own Column costs more than SQLite does to
// read one. So statements are used through the C interface.
Query::~Query() { sqlite3_reset(statement_); }

bool Query::next() {
  column_ = 0;
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE) check_statement(statement_, code);
  return code == SQLITE_ROW;
}

void Query::bind_null() {
  check_statement(statement_, sqlite3_bind_null(statement_, ++parameter_));
}

void Query::bind_integer(std::int64_t value) {
  check_statement(statement_, sqlite3_bind_int64(statement_, ++parameter_, value));
}

void Query::bind_text(std::string_view text) {
  *work_ += std::ssize(text) / kBytesInUnitOfWork;
  // A null pointer would be bound as NULL.
  check_statement(statement_,
                  sqlite3_bind_text64(statement_, ++parameter_, text.empty() ? "" : text.data(),
                                      text.size(), SQLITE_STATIC, SQLITE_UTF8));
}

void Query::bind_blob(const std::string& bytes) {
  *work_ += std::ssize(bytes) / kBytesInUnitOfWork;
  check_statement(statement_, sqlite3_bind_blob64(statement_, ++parameter_, bytes.data(),
                                                  bytes.size(), SQLITE_STATIC));
}

bool Query::skip_null() {
  const bool null = sqlite3_column_type(statement_, column_) == SQLITE_NULL;
  if (null) ++column_;
  return null;
}

std::int64_t Query::read_integer() { return sqlite3_column_int64(statement_, column_++); }

std::string Query::read_bytes() {
  const int column = column_++;
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  if (bytes == nullptr) return {};
  const int size = sqlite3_column_bytes(statement_, column);
  *work_ += size / kBytesInUnitOfWork;
  return {bytes, static_cast<std::size_t>(size)};
}

struct Database::Connection {
  /// A statement's text as the key to its prepared form.
  struct SqlKey {
    const std::string* start;
    std::string rest;

    operator Sql() const { return {start, rest}; }
  };

  struct SqlKeyTraits {
    using is_transparent = void;

    std::size_t operator()(const Sql& sql) const {
      return std::hash<std::string_view>()(sql.rest) ^ std::hash<const void*>()(sql.start);
    }
    bool operator()(const Sql& one, const Sql& other) const {
      return one.start == other.start && one.rest == other.rest;
    }
  };

  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  Connection(const std::string& path, Mode mode)
      : handle(path, open_flags(mode), kBusyTimeoutMs, flowd_vfs()) {
    // Or SQLite prepares a statement again for each value bound, to see if a better plan fits.
    sqlite3_db_config(handle.getHandle(), SQLITE_DBCONFIG_ENABLE_QPSG, 1, nullptr);
    // This takes the place of SQLite's own checkpoints, which would be part of a commit.
    const auto note_length = [](void* self, sqlite3* /*db*/, const char* /*name*/, int pages) {
      static_cast<Connection*>(self)->pages_in_log = pages;
      return SQLITE_OK;
    };
    sqlite3_wal_hook(handle.getHandle(), note_length, this);
  }

  SQLite::Database handle;
  std::unordered_map<SqlKey, Statement, SqlKeyTraits, SqlKeyTraits> statements;
  int pages_in_log = 0;
  std::int64_t page_bytes = 0;
  std::int64_t claimed_chunks = 0;
};

Database::Database(const std::string& path, Mode mode) {
  // Counting allocations takes a lock that every connection would share.
  [[maybe_unused]] static const int once = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  try {
    const bool in_memory = path.empty();
    if (mode == Mode::kWrite && !in_memory) create_database_if_new(path);
    const std::string address = in_memory ? ":memory:" : sqlite_path(path);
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

sqlite3_stmt* Database::prepare(const Sql& sql) {
  auto& statements = connection_->statements;
  if (const auto known = statements.find(sql); known != statements.end())
    return known->second.get();
  const std::string text = (sql.start != nullptr ? *sql.start : "") + std::string(sql.rest);
  sqlite3* const handle = connection_->handle.getHandle();
  sqlite3_stmt* statement = nullptr;
  const int code = sqlite3_prepare_v2(handle, text.c_str(), -1, &statement, nullptr);
  if (code != SQLITE_OK) throw_storage_error(code, sqlite3_errmsg(handle));
  statements.emplace(Connection::SqlKey{sql.start, std::string(sql.rest)},
                     Connection::Statement(statement, sqlite3_finalize));
  return statement;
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
  execute("ROLLBACK TO slice");
  keep_savepoint();
}

bool Database::has_long_log() const { return connection_->pages_in_log >= kPagesInLongLog; }

void Database::checkpoint() {
  connection_->pages_in_log = 0;
  execute("PRAGMA wal_checkpoint(PASSIVE)");
}

}  // namespace flow
