#include "daemon/store/receipts.hpp"

#include "daemon/store/table.hpp"

namespace flow::store {
namespace {

const Table<ReceiptRecord>& receipt_table() {
  using R = ReceiptRecord;
  static const Table<R> table("receipts",
                              {{"org", &R::message, &MessageId::org},
                               {"hook", &R::message, &MessageId::hook},
                               {"event_id", &R::message, &MessageId::text},
                               {"id", &R::id}},
                              {{"at", &R::at},
                               {"accepted", &R::accepted},
                               {"matched", &R::matched},
                               {"started", &R::started}});
  return table;
}

}  // namespace

std::optional<ReceiptRecord> find_receipt(Database& db, const MessageId& message) {
  return receipt_table().one(db, "WHERE org = ? AND hook = ? AND event_id = ?", message.org,
                             message.hook, message.text);
}

std::optional<ReceiptRecord> recall_receipt(Database& db, const MessageId& message,
                                            WallTime since) {
  db.execute("DELETE FROM receipts WHERE key IN (SELECT key FROM receipts WHERE at < ? LIMIT 8)",
             since);
  std::optional<ReceiptRecord> receipt = find_receipt(db, message);
  if (!receipt || receipt->at >= since) return receipt;
  db.execute("DELETE FROM receipts WHERE key = ?", receipt->key);
  return std::nullopt;
}

void save_receipt(Database& db, ReceiptRecord& receipt) {
  if (is_set(receipt.key)) {
    receipt_table().update(db, receipt);
  } else {
    receipt_table().insert(db, receipt);
  }
}

}  // namespace flow::store
