#include "daemon/engine/runs/state_folder.hpp"

#include <algorithm>
#include <filesystem>

#include "daemon/engine/transaction.hpp"
#include "daemon/executors/executor.hpp"

namespace flow {
namespace {

bool has_slurm_step(const Flow& flow, const RunRecord& run) {
  return flow.executor.value_or(run.executor) == ExecutorKind::kSlurm ||
         std::ranges::any_of(flow.all_steps, [](const Step* step) {
           return step->executor == ExecutorKind::kSlurm;
         });
}

}  // namespace

void choose_state_folder(Transaction& tx, RunRecord& run, const RunRecord* retried) {
  if (retried != nullptr) {
    run.state_folder = retried->state_path();
    return;
  }
  const bool on_slurm = has_slurm_step(tx.definition(run.version), run);
  const std::string parent =
      tx.state.executor.traits(on_slurm ? ExecutorKind::kSlurm : ExecutorKind::kLocal)
          .states_folder;
  if (!parent.empty()) run.state_folder = parent + run.id.text;
}

std::optional<std::string> state_folder_for(Transaction& tx, const RunRecord& run,
                                            ExecutorKind executor) {
  std::string folder = std::filesystem::path(tx.state.home) / run.state_path();
  if (!folder.starts_with(tx.state.executor.traits(executor).states_folder)) return std::nullopt;
  return folder;
}

}  // namespace flow
