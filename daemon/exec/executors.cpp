#include "daemon/exec/executors.hpp"

#include <unistd.h>

#include "daemon/exec/local_executor.hpp"
#include "daemon/exec/spool.hpp"

namespace flow {
namespace {

class SpooledLogs final : public LogFiles {
 public:
  explicit SpooledLogs(Spool local) : local_(std::move(local)) {}

  [[nodiscard]] std::unique_ptr<LogReader> open(const AttemptId& id,
                                                ExecutorKind /*executor*/) const override {
    return local_.open_log(id.text());
  }

  void remove(const AttemptId& id, ExecutorKind /*executor*/) const override {
    local_.remove_log(id.text());
  }

 private:
  Spool local_;
};

}  // namespace

Launcher start_launcher(int argc, char** argv) {
  const std::span arguments(argv, static_cast<std::size_t>(argc));
  if (argc == 2 && arguments[1] == kLauncherArgument) run_launcher(STDIN_FILENO, arguments);
  return Launcher::fork_now(arguments);
}

Executors make_executors(Launcher launcher, const ExecutorSettings& settings) {
  const Spool local(settings.home);
  return {std::make_unique<LocalExecutor>(std::move(launcher), local),
          std::make_unique<SpooledLogs>(local)};
}

}  // namespace flow
