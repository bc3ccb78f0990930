#include "daemon/triggers/kinds/webhook.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "daemon/engine/transaction.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr Duration kOldSecretLifetime = std::chrono::hours(24);

void issue_hook_secret(Transaction& tx, Trigger& hook) {
  hook.new_secret = new_hook_secret();
  hook.row.secret = tx.vault.seal(hook.new_secret);
}

void arm_hook(Transaction& tx, Trigger& hook) {
  if (!hook.row.secret) issue_hook_secret(tx, hook);
}

std::optional<std::string> reason_to_ignore_post(const Trigger& hook, const Inbound& message) {
  const std::string event = message.event.value_or("");
  if (event == "ping") return "A ping starts nothing";
  if (!hook.spec.events.empty() && !std::ranges::contains(hook.spec.events, event)) {
    return fmt::format("The event '{}' is not one of: {}", event,
                       fmt::join(hook.spec.events, ", "));
  }
  return std::nullopt;
}

}  // namespace

KindRules webhook_rules() {
  return {.run_trigger = "webhook", .has_payload = true, .arm = arm_hook};
}

Inbound authenticate_hook(const std::optional<TriggerRecord>& hook, const Vault& vault,
                          const SignedMessage& message, WallTime now) {
  if (!hook || !hook->secret) throw unauthorized_hook();
  std::vector<std::string> secrets{vault.open(*hook->secret)};
  if (hook->old_secret && now < hook->old_secret_until) {
    secrets.push_back(vault.open(*hook->old_secret));
  }
  const HookHeaders headers =
      verify_signature(Trigger::load(*hook).spec.webhook, secrets, message, now);
  return {{hook->org, hook->id, headers.id},
          headers.event.empty() ? std::nullopt : std::optional(headers.event)};
}

Receipt receive_hook(Transaction& tx, const Inbound& message) {
  std::optional<TriggerRecord> row = store::find_trigger(tx.db, message.id.hook);
  if (!row || !row->secret) throw unauthorized_hook();
  Trigger hook = Trigger::load(std::move(*row));
  return receive_once(tx, message, {hook.row}, [&](const Cause& cause, const Json& started) {
    std::optional<std::string> reason = reason_to_ignore_post(hook, message);
    if (started.contains(hook.row.id)) reason = "A replay has started its run";
    return std::vector{offer_to(tx, hook, cause, *message.payload, reason)};
  });
}

void rotate_hook_secret(Transaction& tx, Trigger& hook) {
  if (!hook.row.secret) {
    throw invalid(fmt::format("Trigger {} is not a webhook, so it has no secret", hook.row.id));
  }
  hook.row.old_secret = hook.row.secret;
  hook.row.old_secret_until = tx.now.wall + kOldSecretLifetime;
  issue_hook_secret(tx, hook);
  store::update_trigger(tx.db, hook.row);
}

void take_senders_secret(Transaction& tx, Trigger& hook, const std::string& secret) {
  if (!hook.row.secret) throw invalid("'secret' goes with 'webhook' only: remove it");
  check_hook_secret(hook.spec.webhook, secret);
  hook.new_secret.clear();
  hook.row.secret = tx.vault.seal(secret);
  store::update_trigger(tx.db, hook.row);
}

}  // namespace flow
