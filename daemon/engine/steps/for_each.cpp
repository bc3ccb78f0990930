
#include <fmt/format.h>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/engine/runs/scope.hpp"
#include "daemon/engine/steps/group.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

JsonText render_items(Transaction& tx, const ActiveStep& step) {
  RunScope scope(tx, step.run, &step.row);
  JsonText items = render_data(*step.spec.for_each.value().items, scope);
  // A step that was skipped has no list to give, and `key=value` output can only be text.
  if (items.is_null()) return JsonText::list({});
  if (items.text().starts_with("\"[")) {
    items = parse_json(items.as_text(), "The text that `for_each` refers to");
  }
  if (!items.is_array()) {
    throw invalid(
        fmt::format("`for_each` of step '{}' needs a list, such as [\"a\", \"b\"], but "
                    "its reference gives a value of type {}",
                    step.spec.name, items.type_name()));
  }
  if (const std::size_t count = items.size(); count > kMaxForEachItems) {
    throw invalid(
        fmt::format("`for_each` of step '{}' has {} items, and the limit is {}: give "
                    "each item a batch of the work",
                    step.spec.name, count, kMaxForEachItems));
  }
  return items;
}

/// Rendered again only after a restart. What it reads is settled before the step starts.
ValueCache::Items items_of(Transaction& tx, const ActiveStep& step) {
  return tx.state.values.items(step.run.id, step.row.key, [&] { return render_items(tx, step); });
}

}  // namespace

void begin_for_each(Transaction& tx, const ActiveStep& step) {
  begin_group(tx, step, items_of(tx, step)->size());
}

StepRecord new_item(Transaction& tx, const ActiveStep& step, std::size_t position) {
  StepRecord item = new_step(step.run, step.spec, step.row.visit);
  item.name = fmt::format("{}[{}]", step.row.name, position);
  item.kind = kind_of(step.spec, true);
  item.scope = step.row.key;
  item.is_item = true;
  item.item = tx.context(step.run).guard(tx.vault, items_of(tx, step)->at(position));
  return item;
}

std::int64_t items_at_once(const Step& spec) {
  const std::int64_t stated = spec.for_each.value().max_parallel;
  return stated > 0 ? stated : static_cast<std::int64_t>(core_count());
}

}  // namespace flow
