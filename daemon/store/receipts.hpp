#pragma once

#include <optional>
#include <string>

#include "shared/base/time.hpp"

namespace flow {

class Database;

enum class ReceiptKey : std::int64_t {};

/// A sender's id for a message, where it is unique.
struct MessageId {
  std::string org;
  std::string hook;  ///< A trigger's id; empty for an event.
  std::string text;
};

/// What came of a message, remembered so that a resend starts nothing twice.
struct ReceiptRecord {
  ReceiptKey key{};
  MessageId message;
  std::string id;

  WallTime at{};
  bool accepted = false;  ///< False while a trigger has refused it.
  bool matched = false;
  std::string started = "{}";  ///< JSON: a run's id for each trigger's id.
};

}  // namespace flow

namespace flow::store {

std::optional<ReceiptRecord> find_receipt(Database& db, const MessageId& message);
/// One from before `since` is deleted instead, as are a few others of that age.
std::optional<ReceiptRecord> recall_receipt(Database& db, const MessageId& message, WallTime since);
void save_receipt(Database& db, ReceiptRecord& receipt);

}  // namespace flow::store
