#include "daemon/engine/once.hpp"

#include "daemon/engine/transaction.hpp"
#include "daemon/store/repeats.hpp"
#include "daemon/store/vault.hpp"
#include "shared/json.hpp"

namespace flow {

Json once(Transaction& tx, const std::string& org, const std::string& request_id,
          const std::function<Json()>& work) {
  constexpr Duration kKeptFor = std::chrono::days(1);
  constexpr std::size_t kRequestsBetweenSweeps = 32;
  if (request_id.empty()) return work();
  const std::string id = request_id + ' ' + org;
  if (const auto reply = store::find_reply(tx.db, id)) return Json::parse(tx.vault.open(*reply));
  Json reply = work();
  store::insert_reply(tx.db, id, tx.now.wall, tx.vault.seal(dump_json(reply)));
  if (std::hash<std::string>()(id) % kRequestsBetweenSweeps == 0) {
    store::forget_some_replies(tx.db, tx.now.wall - kKeptFor);
  }
  return reply;
}

}  // namespace flow
