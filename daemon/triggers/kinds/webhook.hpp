#pragma once

#include "daemon/triggers/receipt.hpp"
#include "daemon/triggers/signature.hpp"

namespace flow {

class Vault;

/// Throws an Error (401) unless the hook exists and one of its secrets signed the message. The
/// result has no payload yet.
Inbound authenticate_hook(const std::optional<TriggerRecord>& hook, const Vault& vault,
                          const SignedMessage& message, WallTime now);

Receipt receive_hook(Transaction& tx, const Inbound& message);

/// Gives the hook a new secret, and keeps the present one for 24 hours. Throws Error.
void rotate_hook_secret(Transaction& tx, Trigger& hook);

/// In place of the one that the hook was just given. Throws Error.
void take_senders_secret(Transaction& tx, Trigger& hook, const std::string& secret);

}  // namespace flow
