#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/database.hpp"
#include "shared/base/error.hpp"

namespace flow::store {

/// Maps a record to a table's columns once, for its SELECT, INSERT and UPDATE. The record has a
/// member `key` for the column `key`, an INTEGER PRIMARY KEY. A Table lasts as long as the program.
template <typename Record>
class Table {
 public:
  struct Column {
    /// A member, or a member of a member: {"error_type", &Run::error, &Failure::type}.
    template <typename... Members>
    Column(const char* column_name, Members... members)
        : name(column_name),
          bind([=](Query& query, const Record& record) { query.bind((record.*....*members)); }),
          read([=](Query& query, Record& record) {
            auto& field = (record.*....*members);
            field = query.read<std::remove_reference_t<decltype(field)>>();
          }) {}

    std::string name;
    std::function<void(Query&, const Record&)> bind;
    std::function<void(Query&, Record&)> read;
  };

  /// `update` leaves `fixed` columns out, so SQLite does not rewrite the indexes on them.
  Table(const std::string& name, std::vector<Column> fixed, const std::vector<Column>& changing)
      : columns_(std::move(fixed)), first_changing_(columns_.size()) {
    columns_.insert(columns_.end(), changing.begin(), changing.end());
    std::string names;
    std::string marks;
    std::string changes;
    for (const Column& column : columns_) {
      names += ", " + column.name;
      marks += ", ?";
    }
    for (const Column& column : changing) changes += ", " + column.name + " = ?";
    select_ = "SELECT key" + names + " FROM " + name + ' ';
    insert_ = "INSERT INTO " + name + " (key" + names + ") VALUES (?" + marks + ')';
    update_ = "UPDATE " + name + " SET" + changes.erase(0, 1) + " WHERE key = ?";
  }

  /// Sets the record's key: to `key`, or else to the next.
  void insert(Database& db, Record& record, std::optional<decltype(Record::key)> key = {}) const {
    db.execute({&insert_, ""}, key, binder(record, 0));
    record.key = static_cast<decltype(record.key)>(db.last_row());
  }

  void update(Database& db, const Record& record) const {
    db.execute({&update_, ""}, binder(record, first_changing_), record.key);
  }

  /// `clause` is what follows the table's name.
  template <typename... Values>
  std::vector<Record> all(Database& db, std::string_view clause, const Values&... values) const {
    std::vector<Record> records;
    db.each({&select_, clause}, [&](Query& row) { read(row, records.emplace_back()); }, values...);
    return records;
  }

  /// Until `take(Record&&)` gives false.
  template <typename Take, typename... Values>
  void each(Database& db, std::string_view clause, Take take, const Values&... values) const {
    const auto visit = [&](Query& row) {
      Record record;
      read(row, record);
      return take(std::move(record));
    };
    db.each({&select_, clause}, visit, values...);
  }

  template <typename... Values>
  std::optional<Record> one(Database& db, std::string_view clause, const Values&... values) const {
    std::optional<Record> record;
    const auto take_first = [&](Query& row) {
      read(row, record.emplace());
      return false;
    };
    db.each({&select_, clause}, take_first, values...);
    return record;
  }

  std::optional<Record> find(Database& db, decltype(Record::key) key) const {
    return one(db, "WHERE key = ?", key);
  }

  /// For a key that was read from another row.
  Record get(Database& db, decltype(Record::key) key) const {
    std::optional<Record> record = find(db, key);
    if (!record) throw not_found("It no longer exists: it has been pruned");
    return std::move(*record);
  }

 private:
  auto binder(const Record& record, std::size_t first) const {
    return [this, &record, first](Query& query) {
      for (std::size_t i = first; i < columns_.size(); ++i) columns_[i].bind(query, record);
    };
  }

  void read(Query& row, Record& record) const {
    record.key = row.read<decltype(record.key)>();
    for (const Column& column : columns_) column.read(row, record);
  }

  std::vector<Column> columns_;
  std::size_t first_changing_;
  std::string select_;
  std::string insert_;
  std::string update_;
};

}  // namespace flow::store
