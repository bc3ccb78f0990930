#include "daemon/exec/executors.hpp"

#include <unistd.h>

#include "daemon/exec/local_executor.hpp"
#include "daemon/exec/slurm/cluster_executor.hpp"
#include "daemon/exec/slurm/job.hpp"
#include "daemon/exec/spool.hpp"

namespace flow {
namespace {

class SpooledLogs final : public LogFiles {
 public:
  SpooledLogs(Spool local, const std::optional<SlurmSite>& site)
      : local_(std::move(local)), cluster_(site ? site->spool : local_) {}

  [[nodiscard]] std::unique_ptr<LogReader> open(const AttemptId& id,
                                                ExecutorKind executor) const override {
    return spool_of(executor).open_log(id.text());
  }

  void remove(const AttemptId& id, ExecutorKind executor) const override {
    spool_of(executor).remove_log(id.text());
  }

 private:
  [[nodiscard]] const Spool& spool_of(ExecutorKind executor) const {
    return executor == ExecutorKind::kLocal ? local_ : cluster_;
  }

  Spool local_;
  Spool cluster_;
};

}  // namespace

Launcher start_launcher(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (argc == 2 && arguments[1] == kLauncherArgument) run_launcher(STDIN_FILENO, arguments);
  if (argc == 2 && arguments[1] == kJobArgument) run_job();
  return Launcher::fork_now(arguments);
}

Executors make_executors(Launcher launcher, const ExecutorSettings& settings) {
  const Spool spool(settings.home);
  const std::optional<SlurmSite> site = SlurmSite::open(settings.home, settings.slurm_spool);
  auto local = std::make_unique<LocalExecutor>(std::move(launcher), spool);
  return {std::make_unique<ClusterExecutor>(std::move(local), site),
          std::make_unique<SpooledLogs>(spool, site)};
}

}  // namespace flow
