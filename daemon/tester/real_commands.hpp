#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "daemon/executors/executor.hpp"
#include "daemon/executors/local/launcher.hpp"
#include "shared/supervisor/spool.hpp"

namespace flow {

class LocalExecutor;

/// The commands that a test really runs, under the usual supervisors. Their files are in a
/// temporary folder, which is made for the first of them. Everything throws std::system_error.
class RealCommands {
 public:
  explicit RealCommands(Launcher launcher);
  RealCommands(const RealCommands&) = delete;
  RealCommands& operator=(const RealCommands&) = delete;
  ~RealCommands();

  /// What steps get as $FLOW_HOME, so that a flowctl in one reaches nothing of the user's.
  [[nodiscard]] std::string home() const { return folder_ + "/home"; }
  [[nodiscard]] Spool spool() const { return Spool(folder_); }

  void start(AttemptSpec spec, bool is_server);
  void cancel(const AttemptId& id, bool force);
  /// False where no real command has used it, and then no event follows.
  bool release(const SandboxId& id);
  void discard(const SandboxId& id);

  /// Whether an event is owed. None is for a server, until it is cancelled.
  [[nodiscard]] bool is_busy() const {
    return running_.size() > servers_.size() || !releasing_.empty();
  }
  [[nodiscard]] int event_fd() const;
  std::vector<ExecutorEvent> take_events();

  /// Returns once no process of any command is left.
  void end_all();

 private:
  Launcher launcher_;
  std::string folder_;
  std::unique_ptr<LocalExecutor> executor_;
  std::set<AttemptId> running_;
  std::set<AttemptId> servers_;  ///< Those of them that are to go on running.
  std::set<SandboxId> open_;
  std::set<SandboxId> releasing_;
};

}  // namespace flow
