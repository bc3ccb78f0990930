#include "daemon/engine/runs/added_masks.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/vault.hpp"

namespace flow {

void add_masks(Transaction& tx, const RunRecord& run, const std::vector<std::string>& values) {
  if (values.empty()) return;
  tx.also_mask(values, run);
  if (is_set(run.parent)) return add_masks(tx, tx.run(run.parent), values);
  std::vector<std::string> all = added_masks(tx, run.key);
  for (const std::string& value : values) {
    if (!std::ranges::contains(all, value)) all.push_back(value);
  }
  std::string list;
  for (const std::string& value : all) list += value + '\0';  // None of them holds a NUL.
  store::set_added_masks(tx.db, run.key, tx.vault.seal(list));
}

std::vector<std::string> added_masks(Transaction& tx, RunKey run) {
  const Blob sealed = store::get_added_masks(tx.db, run);
  if (sealed.bytes.empty()) return {};
  return absl::StrSplit(tx.vault.open(sealed), '\0', absl::SkipEmpty());
}

}  // namespace flow
