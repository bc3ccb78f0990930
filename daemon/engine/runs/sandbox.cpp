#include "daemon/engine/runs/sandbox.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "daemon/engine/runs/run_progress.hpp"
#include "daemon/store/runs.hpp"
#include "daemon/store/steps.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::size_t kMostNamedAtRelease = 10;

void note_deleted(Transaction& tx, RunRecord& run, std::vector<std::string> names) {
  std::ranges::sort(names);
  std::string list =
      fmt::format("{}", fmt::join(std::views::take(names, kMostNamedAtRelease), ", "));
  std::ranges::replace(list, '\n', ' ');
  add_notice(tx, run,
             masked_for(tx, run,
                        fmt::format("Releasing the sandbox deleted from $FLOW_SANDBOX_DIR: {}{}. "
                                    "Files in $FLOW_STATE_DIR last for the whole run",
                                    list, names.size() > kMostNamedAtRelease ? ", ..." : "")));
}

void note_killed(Transaction& tx, RunRecord& run, std::span<const std::string> killed) {
  const auto named = killed.first(std::min(killed.size(), kMostNamedAtRelease));
  const std::string notice =
      masked_for(tx, run,
                 fmt::format("Releasing the sandbox killed {} process(es): {}{}. To leave them "
                             "running, set `keep_processes: true` on the step",
                             killed.size(), fmt::join(named, ", "),
                             killed.size() > named.size() ? ", ..." : ""));
  add_notice(tx, run, notice);
  tx.log("sandbox_released", {{"run_id", run.id.text}, {"message", notice}});
}

}  // namespace

bool open_sandbox(Transaction& tx, RunRecord& run) {
  if (run.sandbox_ends && *run.sandbox_ends <= tx.now.instant) release_sandbox(tx, run);
  if (run.sandbox_state != SandboxState::kClosed) return run.sandbox_state == SandboxState::kOpen;
  const Duration lifetime = tx.definition(run.version).sandbox_lifetime;
  run.sandbox_state = SandboxState::kOpen;
  run.sandbox_generation += 1;
  run.sandbox_occupied = false;
  if (lifetime > Duration::zero()) run.sandbox_ends = tx.now.instant + lifetime;
  tx.save(run);
  return true;
}

void occupy_sandbox(Transaction& tx, RunRecord& run) {
  if (run.sandbox_occupied) return;
  run.sandbox_occupied = true;
  tx.save(run);
}

void release_sandbox(Transaction& tx, RunRecord& run) {
  if (run.sandbox_state != SandboxState::kOpen) return;
  const bool occupied =
      run.sandbox_occupied || store::lowest_open_phase(tx.db, run.key) == Phase::kRunning;
  run.sandbox_state = occupied ? SandboxState::kReleasing : SandboxState::kClosed;
  run.sandbox_ends.reset();
  tx.save(run);
  tx.after_commit(effect::CloseSandbox{run.sandbox(), occupied});
}

void sandbox_released(Transaction& tx, const SandboxReleased& event) {
  const auto found = store::find_run(tx.db, event.id.run);
  if (!found || found->sandbox() != event.id) return;
  if (found->sandbox_state != SandboxState::kReleasing) return;
  RunRecord& run = tx.run(found->key);
  run.sandbox_state = SandboxState::kClosed;
  if (!event.killed.empty()) note_killed(tx, run, event.killed);
  if (!event.deleted.empty() && run.stage != Stage::kClosing) note_deleted(tx, run, event.deleted);
  tx.save(run);
  tx.defer({Task::Kind::kResumeHeldSteps, run.key});
}

void resume_held_steps(Transaction& tx, const RunRecord& run) {
  do {
    const auto held = store::first_open_step(tx.db, run.key, Phase::kHeld);
    if (!held || run.sandbox_state == SandboxState::kReleasing) return;
    continue_step(tx, active_step(tx, *held));
  } while (tx.slice_lasts());
  tx.defer({Task::Kind::kResumeHeldSteps, run.key});
}

}  // namespace flow
