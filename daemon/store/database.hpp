#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "daemon/store/blob.hpp"
#include "shared/base/error.hpp"
#include "shared/protocol/ids.hpp"

struct sqlite3_stmt;

namespace flow {

/// Names the remedy too.
StorageError damaged_database(const std::string& sign);

/// Handling this many bytes takes about as long as a simple statement.
inline constexpr std::int64_t kBytesInUnitOfWork = 2048;

/// One use of a prepared statement. Binds and reads integers, enums, times, text, Blob, RunId and
/// optionals of them, each in turn. A function of the Query binds any number of values. What is
/// bound is not copied, and must outlast the Query.
class Query {
 public:
  /// Adds what it does to `work`: see Database::work_done.
  Query(sqlite3_stmt* statement, std::int64_t& work) : statement_(statement), work_(&work) {
    ++work;
  }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query();

  /// Moves to the next row, if there is one.
  bool next();

  template <typename T>
  void bind(const T& value) {
    if constexpr (requires { value.has_value(); }) {
      value ? bind(*value) : bind_null();
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      bind_integer(static_cast<std::int64_t>(value));
    } else if constexpr (requires { value.time_since_epoch(); }) {
      bind_integer(value.time_since_epoch().count());
    } else if constexpr (std::is_same_v<T, Blob>) {
      bind_blob(value.bytes);
    } else if constexpr (std::is_same_v<T, RunId>) {
      bind_text(value.text);
    } else if constexpr (std::is_invocable_v<T, Query&>) {
      value(*this);
    } else {
      bind_text(value);
    }
  }

  template <typename T>
  T read() {
    if constexpr (requires(T value) { value.has_value(); }) {
      return skip_null() ? T() : T(read<typename T::value_type>());
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      return static_cast<T>(read_integer());
    } else if constexpr (requires { typename T::duration; }) {
      return T(typename T::duration(read_integer()));
    } else {
      return T{read_bytes()};
    }
  }

 private:
  void bind_null();
  void bind_integer(std::int64_t value);
  void bind_text(std::string_view text);
  void bind_blob(const std::string& bytes);
  bool skip_null();
  std::int64_t read_integer();
  std::string read_bytes();

  sqlite3_stmt* statement_;
  std::int64_t* work_;
  int parameter_ = 0;
  int column_ = 0;
};

/// A statement's text. Many begin with the same long list of columns, which is then known by its
/// address, and not joined to the rest and hashed for each use.
struct Sql {
  template <std::convertible_to<std::string_view> Text>
  Sql(const Text& text) : rest(text) {}
  /// `lasting_start` must last as long as the program, and never change.
  Sql(const std::string* lasting_start, std::string_view end) : start(lasting_start), rest(end) {}

  const std::string* start = nullptr;
  std::string_view rest;
};

/// One connection, for one thread at a time. Statements are prepared once and kept. Everything
/// throws StorageError.
class Database {
 public:
  enum class Mode : std::uint8_t {
    kRead,
    kWrite,
    kDraft,  ///< A new file with no schema and no settings.
  };

  /// The one writer creates or migrates the file; readers open it afterwards.
  Database(const std::string& path, Mode mode);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Calls `visit(Query&)` for each row. It must not run the same SQL again. One that gives a bool
  /// stops with false.
  template <typename Visit, typename... Values>
  void each(const Sql& sql, Visit visit, const Values&... values) {
    Query query(prepare(sql), work_);
    (query.bind(values), ...);
    while (query.next()) {
      if constexpr (std::is_same_v<decltype(visit(query)), bool>) {
        if (!visit(query)) return;
      } else {
        visit(query);
      }
    }
  }

  template <typename... Values>
  void execute(const Sql& sql, const Values&... values) {
    each(sql, [](Query& /*row*/) {}, values...);
  }

  /// The first column of each row.
  template <typename T, typename... Values>
  std::vector<T> all(const Sql& sql, const Values&... values) {
    std::vector<T> found;
    each(sql, [&](Query& row) { found.push_back(row.read<T>()); }, values...);
    return found;
  }

  /// The first column of the only row; nothing for no row, or NULL.
  template <typename T, typename... Values>
  std::optional<T> one(const Sql& sql, const Values&... values) {
    std::optional<T> found;
    each(sql, [&](Query& row) { found = row.read<std::optional<T>>(); }, values...);
    return found;
  }

  /// Several statements, not kept.
  void script(const std::string& sql);

  [[nodiscard]] std::int64_t last_row() const;
  [[nodiscard]] std::int64_t changes() const;
  /// Grows by one for each statement, and for each kBytesInUnitOfWork that is written or read. It
  /// stands in for time where that must be the same on every machine.
  [[nodiscard]] std::int64_t work_done() const { return work_; }

  /// Differs after any write.
  [[nodiscard]] int change_mark() const;

  void begin_read() { execute("BEGIN"); }
  void begin_write() { execute("BEGIN IMMEDIATE"); }
  /// Before a commit: takes the disk space that its checkpoint will need. A log that cannot be
  /// checkpointed cannot be reused, and then not even a prune could be committed.
  void claim_space();
  void commit();
  /// Also where a storage error has rolled the transaction back already.
  void roll_back();

  void begin_savepoint() { execute("SAVEPOINT slice"); }
  void keep_savepoint() { execute("RELEASE slice"); }
  void undo_savepoint();

  /// Moves the write-ahead log into the database, so that its space can be used again.
  void checkpoint();
  /// Whether it is time for that, which does not happen by itself.
  [[nodiscard]] bool has_long_log() const;

 private:
  sqlite3_stmt* prepare(const Sql& sql);

  struct Connection;
  std::unique_ptr<Connection> connection_;
  std::int64_t work_ = 0;
};

}  // namespace flow
