#include "daemon/engine/steps/group_output.hpp"

#include <map>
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

  [[nodiscard]] std::vector<StepRecord> read(const StepRecord& group, std::size_t position,
                                             std::size_t most) const {
    std::vector<StepRecord> page;
    later([&](Database& db) { page = store::page_of_members(db, group, position, most); });
    return page;
  }

  void write_items(const StepRecord& group) const {
    out.text("[");
    for (std::size_t at = 0; std::cmp_less(at, group.members) && (at == 0 || out.drain());) {
      for (const StepRecord& item : read(group, at, store::kStepPageRows)) {
        out.item(at++ == 0);
        write(item);
      }
    }
    out.text("]");
  }

  /// In the order of their names, as dump_json has them.
  void write_branches(const StepRecord& group, const Step& spec) const {
    std::map<std::string_view, std::size_t> positions;
    for (const Step& branch : std::get<ParallelAction>(spec.action).steps)
      positions.emplace(branch.name, branch.position);
    out.text("{");
    for (std::size_t written = 0; const auto& [name, position] : positions) {
      if (written % kBranchesBetweenDrains == kBranchesBetweenDrains - 1 && !out.drain()) break;
      out.item(written++ == 0, name);
      write(read(group, position, 1).at(0));
    }
    out.text("}");
  }

  static constexpr std::size_t kBranchesBetweenDrains = 16;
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
