#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/receipts.hpp"
#include "daemon/triggers/firing.hpp"

namespace flow {

/// An event or a webhook's POST.
struct Inbound {
  MessageId id;  ///< Its text is empty where the sender gave none.
  std::optional<std::string> event;
  Data payload;                    ///< An object.
  std::vector<std::string> masks;  ///< Secrets of the sender, which it may hold.
};

/// What came of a message.
struct Receipt {
  std::string id;
  bool duplicate = false;
  bool matched = false;
  std::vector<Firing> firings;
  std::vector<std::string> earlier_runs;  ///< Started when the same id was sent before.

  /// `receipt_id`, `outcome`, `duplicate`, `run_ids`, `earlier_run_ids` and `errors`.
  [[nodiscard]] Json to_json() const;
  /// What the sender must be told instead, so that it sends the message again.
  [[nodiscard]] std::optional<Error> refusal() const;
};

/// Offers a message to triggers, and gives what each did. Those that already have a run for it are
/// keys of `started`, and must be left out.
using MessageOffer = std::function<std::vector<Firing>(const Cause& cause, const Json& started)>;

/// Calls `offer`, unless the message's id was accepted in the last 7 days. What any of the
/// `takers` would use as a secret input is masked in the stored payload.
Receipt receive_once(Transaction& tx, const Inbound& message,
                     const std::vector<TriggerRecord>& takers, const MessageOffer& offer);

/// Keeps a resend of the message from starting what this replay has started.
void credit_replay(Transaction& tx, const DeliveryRecord& replayed);

/// Whether its sender has sent it again, and its trigger then started a run.
bool was_started_by_resend(Database& db, const DeliveryRecord& delivery);

}  // namespace flow
