#include "daemon/executors/slurm/cluster_executor.hpp"

namespace flow {

ClusterExecutor::ClusterExecutor(std::unique_ptr<Executor> local, std::optional<SlurmSite> site)
    : local_(std::move(local)),
      // The cluster has its own queue, and a scratch folder there is removed by the submitter.
      slurm_traits_{.takes_worker = false,
                    .needs_release = true,
                    .sandboxes_folder = site ? site->spool.sandbox("") : "",
                    .states_folder = site ? site->spool.state("") : ""} {
  poller_.add(local_->event_fd());
  poller_.add(mail_.fd());
  if (!site) return;
  submitter_ = std::make_unique<Submitter>(std::move(*site), [this](ExecutorEvent event) {
    mail_.post([this, event = std::move(event)]() mutable { receive(std::move(event)); });
  });
  thread_ = std::thread(&Submitter::serve, submitter_.get());
}

ClusterExecutor::~ClusterExecutor() {
  if (!submitter_) return;
  submitter_->post([this] { submitter_->dismiss(); });
  thread_.join();
}

ExecutorTraits ClusterExecutor::traits(ExecutorKind kind) const {
  return kind == ExecutorKind::kSlurm ? slurm_traits_ : local_->traits(kind);
}

void ClusterExecutor::recover(const std::vector<Orphan>& orphans,
                              const std::vector<SandboxId>& open) {
  std::vector<Orphan> here;
  std::vector<Orphan> there;
  for (const Orphan& orphan : orphans) {
    (orphan.executor == ExecutorKind::kSlurm ? there : here).push_back(orphan);
  }
  local_->recover(here, open);
  if (!submitter_) {
    for (const Orphan& orphan : there) end_without_site(orphan.id, Ending::kLost);
    return;
  }
  for (const Orphan& orphan : there) {
    attempts_.insert(orphan.id);
    sandboxes_.insert(orphan.sandbox);
  }
  inherited_.insert(open.begin(), open.end());
  submitter_->post([this, there, open] { submitter_->recover(there, open); });
}

void ClusterExecutor::start(AttemptSpec spec) {
  if (spec.executor != ExecutorKind::kSlurm) {
    local_->start(std::move(spec));
  } else if (!submitter_) {
    end_without_site(spec.id, Ending::kUnrunnable);
  } else {
    attempts_.insert(spec.id);
    sandboxes_.insert(spec.sandbox);
    submitter_->post(
        [this, spec = std::move(spec)]() mutable { submitter_->start(std::move(spec)); });
  }
}

void ClusterExecutor::end_without_site(const AttemptId& id, Ending ending) {
  const AttemptResult result{.ending = ending,
                             .detail =
                                 "Slurm needs a folder that its nodes share with this machine: set "
                                 "slurm-spool in $FLOW_HOME/flowd.toml and run `flowctl daemon "
                                 "restart`, or start flowd with --slurm-spool DIR",
                             .inline_log = ""};
  mail_.post([this, id, result] { receive(AttemptEnded{id, result}); });
}

void ClusterExecutor::cancel(const AttemptId& id, bool force) {
  if (attempts_.contains(id)) {
    submitter_->post(
        [this, id, force] { submitter_->give(id, force ? Order::kKill : Order::kCancel); });
  } else {
    local_->cancel(id, force);
  }
}

void ClusterExecutor::forget(const AttemptId& id) {
  if (attempts_.erase(id) != 0) {
    submitter_->post([this, id] { submitter_->forget(id); });
  } else {
    local_->forget(id);
  }
}

void ClusterExecutor::release(const SandboxId& id) {
  // The local executor goes second, and makes the announcement.
  if (sandboxes_.contains(id)) {
    submitter_->post([this, id] { submitter_->release(id); });
    return;
  }
  discard_inherited(id);
  local_->release(id);
}

void ClusterExecutor::discard(const SandboxId& id) {
  if (sandboxes_.erase(id) != 0) inherited_.insert(id);
  discard_inherited(id);
  local_->discard(id);
}

void ClusterExecutor::discard_inherited(const SandboxId& id) {
  if (inherited_.erase(id) != 0) submitter_->post([this, id] { submitter_->discard(id); });
}

void ClusterExecutor::receive(ExecutorEvent event) {
  if (const auto* released = std::get_if<SandboxReleased>(&event)) {
    inherited_.erase(released->id);
    if (sandboxes_.contains(released->id)) deleted_there_[released->id] = released->deleted;
    if (sandboxes_.erase(released->id) != 0) local_->release(released->id);
    return;
  }
  events_.push_back(std::move(event));
}

std::vector<ExecutorEvent> ClusterExecutor::take_events() {
  for (const int fd : poller_.ready()) {
    if (fd == mail_.fd()) {
      mail_.run_sequels();
    } else {
      for (ExecutorEvent& event : local_->take_events()) {
        if (auto* released = std::get_if<SandboxReleased>(&event)) {
          if (const auto there = deleted_there_.extract(released->id))
            released->deleted.append_range(there.mapped());
        }
        events_.push_back(std::move(event));
      }
    }
  }
  return std::exchange(events_, {});
}

}  // namespace flow
