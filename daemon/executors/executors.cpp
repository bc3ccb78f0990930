#include "daemon/executors/executors.hpp"

#include <unistd.h>

#include "daemon/executors/local/local_executor.hpp"
#include "daemon/executors/slurm/cluster_executor.hpp"
#include "daemon/executors/slurm/job.hpp"
#include "shared/os/program.hpp"
#include "shared/supervisor/spool.hpp"

namespace flow {
namespace {

class SpooledLogs final : public LogFiles {
 public:
  explicit SpooledLogs(const std::string& home)
      : local_{Spool(home)}, cluster_(slurm_spools_of(home)) {}

  [[nodiscard]] std::unique_ptr<LogReader> open(const AttemptId& id,
                                                ExecutorKind executor) const override {
    for (const Spool& spool : spools_of(executor)) {
      if (auto log = spool.open_log(id.text())) return log;
    }
    return nullptr;
  }

  void remove(const AttemptId& id, ExecutorKind executor) const override {
    for (const Spool& spool : spools_of(executor)) spool.remove_log(id.text());
  }

 private:
  [[nodiscard]] const std::vector<Spool>& spools_of(ExecutorKind executor) const {
    return executor == ExecutorKind::kSlurm ? cluster_ : local_;
  }

  std::vector<Spool> local_;
  std::vector<Spool> cluster_;
};

}  // namespace

Launcher start_launcher(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  remember_command_line(arguments);
  if (argc == 2 && arguments[1] == kLauncherArgument) run_launcher(STDIN_FILENO);
  if (argc == 2 && arguments[1] == kJobArgument) run_job();
  return Launcher::fork_now();
}

Executors make_executors(Launcher launcher, const ExecutorSettings& settings) {
  const std::optional<SlurmSite> site = SlurmSite::open(settings.home, settings.slurm_spool);
  auto local = std::make_unique<LocalExecutor>(std::move(launcher), Spool(settings.home));
  Hosts& hosts = local->hosts();
  return {std::make_unique<ClusterExecutor>(std::move(local), site),
          std::make_unique<SpooledLogs>(settings.home), hosts};
}

}  // namespace flow
