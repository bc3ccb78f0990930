#pragma once

#include <memory>
#include <string>

#include "daemon/executors/executor.hpp"
#include "daemon/executors/local/launcher.hpp"
#include "shared/supervisor/log_reader.hpp"

// What flowd's main needs in order to run commands:
//
//   Launcher launcher = start_launcher(argc, argv);  // The first line of main.
//   ...                                              // Flags, the home, its lock.
//   Executors executors = make_executors(std::move(launcher), {.home = home});
namespace flow {

/// Call it before any thread, lock or database exists. Where the arguments show that an executor
/// started this process as its helper, does that work and never returns.
Launcher start_launcher(int argc, char** argv);

class Hosts;

struct ExecutorSettings {
  std::string home;         ///< Absolute. The caller holds its lock.
  std::string slurm_spool;  ///< Absolute, or empty where none is set.
};

struct Executors {
  std::unique_ptr<Executor> executor;  ///< Destroying it stops no attempt.
  std::unique_ptr<LogFiles> logs;
  Hosts& hosts;  ///< Part of `executor`.
};

/// Throws std::system_error.
Executors make_executors(Launcher launcher, const ExecutorSettings& settings);

}  // namespace flow
