#include "daemon/engine/steps/group_output.hpp"

#include "daemon/engine/runs/run_context.hpp"
#include "daemon/store/steps.hpp"

namespace flow {
namespace {

JsonText own_output(GuardedJson output, const Vault* vault) {
  return vault != nullptr ? reveal_text(*vault, std::move(output))
                          : JsonText::stored(std::move(output.shown));
}

}  // namespace

bool has_output_of_members(const StepRecord& step) {
  return step.phase == Phase::kSucceeded && step.members > 0 && step.output.shown.empty();
}

bool has_list_output(const Flow& flow, const StepRecord& group) {
  return flow.all_steps.at(group.node)->for_each && !group.is_item;
}

JsonText output_of(Database& db, const Flow& flow, const StepRecord& step, const Vault* vault) {
  if (!has_output_of_members(step)) return own_output(step.output, vault);
  const bool is_list = has_list_output(flow, step);
  std::vector<JsonText> listed;
  JsonText::Members named;
  for (store::MemberOutput& member : store::member_outputs(db, step)) {
    JsonText& place = is_list ? listed.emplace_back() : named[flow.all_steps.at(member.node)->name];
    place = member.is_group ? output_of(db, flow, store::get_step(db, member.key), vault)
                            : own_output(std::move(member.output), vault);
  }
  return is_list ? JsonText::list(listed) : JsonText::object(named);
}

}  // namespace flow
