#include "daemon/engine/runs/added_masks.hpp"

#include <absl/strings/str_split.h>

#include <set>

#include "daemon/engine/transaction.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/vault.hpp"

namespace flow {
namespace {

std::vector<std::string> kept_masks(Transaction& tx, RunKey run) {
  const Blob sealed = store::get_added_masks(tx.db, run);
  if (sealed.bytes.empty()) return {};
  return absl::StrSplit(tx.vault.open(sealed), '\0', absl::SkipEmpty());
}

void keep_masks(Transaction& tx, RunKey run, const std::vector<std::string>& values) {
  std::set<std::string> all(std::from_range, kept_masks(tx, run));
  all.insert_range(values);
  std::string list;
  for (const std::string& value : all) list += value + '\0';  // None of them holds a NUL.
  store::set_added_masks(tx.db, run, tx.vault.seal(list));
}

}  // namespace

void add_masks(Transaction& tx, const RunRecord& run, const std::vector<std::string>& values) {
  if (values.empty()) return;
  tx.also_mask(values, run);
  keep_masks(tx, run.key, values);
  if (!is_set(run.parent)) return;
  if (tx.step(run.parent_step).is_item) return keep_masks(tx, run.parent, values);
  add_masks(tx, tx.run(run.parent), values);
}

void mask_values_of_items(Transaction& tx, const RunRecord& run) {
  add_masks(tx, run, kept_masks(tx, run.key));
}

std::vector<std::string> masks_added_around(Transaction& tx, const RunRecord& run) {
  std::vector<std::string> values = kept_masks(tx, run.key);
  if (const auto parent = store::find_run(tx.db, run.parent))
    values.append_range(masks_added_around(tx, *parent));
  return values;
}

}  // namespace flow
