#include "daemon/engine/steps/group_output.hpp"

#include <map>
#include <ranges>
#include <utility>

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/store/step_pages.hpp"
#include "shared/base/json_stream.hpp"

namespace flow {
namespace {

/// Schema 1 stored a group's output too.
bool has_output_of_members(const StepRecord& step) {
  return step.phase == Phase::kSucceeded && step.members > 0 && step.output.shown.empty();
}

JsonText own_output(GuardedJson output, const Vault* vault) {
  return vault != nullptr ? reveal_text(*vault, std::move(output))
                          : JsonText::stored(std::move(output.shown));
}

using BranchPositions = std::map<std::string_view, std::size_t>;

/// The first of these, as many as fit in a page.
std::vector<StepRecord> read_branches(Database& db, const StepRecord& group,
                                      std::ranges::subrange<BranchPositions::iterator> wanted) {
  std::vector<StepRecord> page;
  std::int64_t bytes = 0;
  for (const auto& [name, position] : wanted) {
    page.push_back(std::move(store::page_of_members(db, group, position, 1).at(0)));
    bytes += std::ssize(page.back().output.shown) + std::ssize(page.back().output.sealed.bytes);
    if (page.size() == store::kStepPageRows || bytes >= store::kStepPageBytes) break;
  }
  return page;
}

struct OutputJoiner {
  JsonWriter& out;
  const ReadLater& later;
  const Flow& flow;
  const Vault* vault;

  void write(const StepRecord& step) const {
    if (!has_output_of_members(step)) return out.text(own_output(step.output, vault).text());
    const Step& spec = *flow.all_steps.at(step.node);
    spec.for_each && !step.is_item ? write_items(step) : write_branches(step, spec);
  }

  void write_items(const StepRecord& group) const {
    out.text("[");
    for (std::size_t at = 0; std::cmp_less(at, group.members) && (at == 0 || out.drain());) {
      std::vector<StepRecord> page;
      later([&](Database& db) {
        page = store::page_of_members(db, group, at, store::kStepPageRows);
      });
      for (const StepRecord& item : page) {
        out.item(at++ == 0);
        write(item);
      }
    }
    out.text("]");
  }

  /// In the order of their names, as dump_json has them.
  void write_branches(const StepRecord& group, const Step& spec) const {
    BranchPositions positions;
    for (const Step& branch : std::get<ParallelAction>(spec.action).steps)
      positions.emplace(branch.name, branch.position);
    out.text("{");
    for (auto next = positions.begin(); next != positions.end();) {
      if (next != positions.begin() && !out.drain()) break;
      std::vector<StepRecord> page;
      later([&](Database& db) { page = read_branches(db, group, {next, positions.end()}); });
      for (const StepRecord& branch : page) {
        out.item(next == positions.begin(), next->first);
        write(branch);
        ++next;
      }
    }
    out.text("}");
  }
};

}  // namespace

JsonText output_of(Database& db, const Flow& flow, const StepRecord& step, const Vault* vault) {
  if (!has_output_of_members(step)) return own_output(step.output, vault);
  JsonWriter out;
  write_output(out, [&](const auto& read) { read(db); }, flow, step, vault);
  return JsonText::stored(out.take());
}

void write_output(JsonWriter& out, const ReadLater& later, const Flow& flow, const StepRecord& step,
                  const Vault* vault) {
  OutputJoiner{out, later, flow, vault}.write(step);
}

}  // namespace flow
