#include "daemon/engine/resent_requests.hpp"

#include "daemon/engine/transaction.hpp"
#include "daemon/store/idempotency.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/json.hpp"

namespace flow {

Json unless_resent(Transaction& tx, const std::string& request_key,
                   const std::function<Json()>& work) {
  constexpr Duration kKeptFor = std::chrono::days(1);
  constexpr std::size_t kRequestsBetweenSweeps = 32;
  if (request_key.empty()) return work();
  if (const auto reply = store::find_reply(tx.db, request_key))
    return Json::parse(tx.vault.open(*reply));
  Json reply = work();
  store::insert_reply(tx.db, request_key, tx.now.wall, tx.vault.seal(dump_json(reply)));
  if (std::hash<std::string>()(request_key) % kRequestsBetweenSweeps == 0) {
    store::forget_some_replies(tx.db, tx.now.wall - kKeptFor);
  }
  return reply;
}

}  // namespace flow
