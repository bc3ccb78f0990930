#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <thread>

#include "daemon/executors/executor.hpp"
#include "daemon/executors/slurm/submitter.hpp"
#include "shared/os/background_jobs.hpp"
#include "shared/os/poller.hpp"

namespace flow {

/// Sends Slurm's attempts to a submitter, and all the rest to the local executor.
class ClusterExecutor final : public Executor {
 public:
  /// Without a site, Slurm's attempts fail and say what to set. Throws std::system_error.
  ClusterExecutor(std::unique_ptr<Executor> local, std::optional<SlurmSite> site);
  ~ClusterExecutor() override;

  [[nodiscard]] ExecutorTraits traits(ExecutorKind kind) const override;
  void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) override;
  void watch_host(HostId host, const RunId& run) override { local_->watch_host(host, run); }
  void dismiss_host(HostId host) override { local_->dismiss_host(host); }
  void set_pace(std::size_t starts) override { local_->set_pace(starts); }
  void start(AttemptSpec spec) override;
  void cancel(const AttemptId& id, bool force) override;
  void forget(const AttemptId& id) override;
  void release(const SandboxId& id) override;
  void discard(const SandboxId& id) override;
  [[nodiscard]] int event_fd() const override { return poller_.fd(); }
  std::vector<ExecutorEvent> take_events() override;

 private:
  void receive(ExecutorEvent event);
  void discard_inherited(const SandboxId& id);
  void end_without_site(const AttemptId& id, Ending ending);

  std::unique_ptr<Executor> local_;
  ExecutorTraits slurm_traits_;
  Poller poller_;
  BackgroundJobs mail_;
  std::map<SandboxId, std::vector<std::string>>
      deleted_there_;  ///< Until the release is announced.
  std::vector<ExecutorEvent> events_;
  std::set<AttemptId> attempts_;   ///< The submitter's.
  std::set<SandboxId> sandboxes_;  ///< Those in which it has had attempts.
  std::set<SandboxId> inherited_;  ///< Those in which an earlier daemon's submitter may have.
  std::unique_ptr<Submitter> submitter_;
  std::thread thread_;
};

}  // namespace flow
