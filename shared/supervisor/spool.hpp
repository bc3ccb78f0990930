#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "shared/os/processes.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/log_reader.hpp"

namespace flow {

class BackgroundJobs;

/// A value or file larger than this is not copied, written or deleted on the engine's thread.
inline constexpr std::size_t kLargeValueBytes = std::size_t{32} << 10;

/// The files that an attempt has beside its own, while it runs.
enum class SideFile : std::uint8_t { kOutput, kDirective, kScript, kAssignment, kJobLog };

/// The processes that an attempt left running, and the supervisor that stays with them.
struct Leftover {
  std::string sandbox;
  std::string attempt;
  SupervisorRecord supervisor;
};

/// The folder that an executor shares with its supervisors. Ids are given as their text.
///
///   attempts/   a file for each attempt until its result is committed, and its side files
///   logs/       the logs that are too large for the database
///   sandboxes/  each scratch folder, with its input beside it so that it starts empty
///   successes/  the last success of each step with `sources`
///   state/      each run's $FLOW_STATE_DIR, while it holds anything or a sandbox is open
///   keepers/      a note for each attempt that left processes: an empty file, whose name says all
class Spool {
 public:
  explicit Spool(std::string root) : root_(std::move(root)) {}

  /// Throws std::system_error.
  void create() const;

  [[nodiscard]] const std::string& root() const { return root_; }
  [[nodiscard]] std::string attempt(std::string_view id) const;
  [[nodiscard]] std::string log(std::string_view id) const;
  [[nodiscard]] std::string side_file(std::string_view id, SideFile which) const;
  [[nodiscard]] std::string sandbox(std::string_view id) const;
  [[nodiscard]] std::string state(std::string_view run_id) const;
  [[nodiscard]] std::string input(std::string_view sandbox_id) const;
  [[nodiscard]] std::string note(const Leftover& leftover) const;

  /// Throws std::system_error.
  [[nodiscard]] std::vector<Leftover> leftovers() const;

  /// Makes the folder and the input file, which is `{}` for no input. Throws std::system_error.
  void open_sandbox(std::string_view id, const std::string* input_json) const;

  /// A few dozen of the names in it at most, so that it takes no time.
  [[nodiscard]] std::vector<std::string> some_of_sandbox(std::string_view id) const;
  /// The folder is gone on return; what it held is deleted in the background.
  void remove_sandbox(std::string_view id, BackgroundJobs& jobs) const;
  /// Most runs put nothing there, and then leave no folder. Only while no attempt of the run can
  /// start.
  void remove_state_if_empty(std::string_view run_id, BackgroundJobs& jobs) const;

  void remove_side_files(std::string_view id) const;

  /// Drops an attempt's file, or moves it without its result to the logs if it has a large one.
  /// Waits out a shortage. A file that cannot be read is left for the next `clear_except`.
  void retire(std::string_view id) const;

  /// Retires the attempts and removes the sandboxes that are not named, as far as it can list them.
  void clear_except(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open,
                    BackgroundJobs& jobs) const;

  [[nodiscard]] std::unique_ptr<LogReader> open_log(std::string_view id) const;
  void remove_log(std::string_view id) const;

 private:
  [[nodiscard]] std::string path(std::string_view folder, std::string_view name) const;
  void throw_away(const std::string& doomed, BackgroundJobs& jobs) const;

  std::string root_;
};

}  // namespace flow
