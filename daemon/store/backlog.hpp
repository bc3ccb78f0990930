#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shared/protocol/ids.hpp"

namespace flow {

class Database;
enum class SignalKey : std::int64_t;

/// Something that follows from a change to a run, and that the engine is yet to do.
struct Task {
  /// Stored: never change a number.
  enum class Kind : std::uint8_t {
    kBeginRun = 0,
    kTellEnd = 1,  ///< Tell the step's group, or its run, that it has ended.
    kAdvanceGroup = 2,
    kResumeHeldSteps = 3,
    kUsePlace = 4,  ///< The step has been given a place in its pool.
    kAbandonStep = 5,
    kTakeSignal = 6,  ///< No other signal counts the step as paused meanwhile.
    kRetryNow = 7,    ///< Cut the step's backoff short.
    kGiveUpRetries = 8,
  };

  Kind kind = Kind::kBeginRun;
  RunKey run{};
  StepKey step{};
  SignalKey signal{};

  auto operator<=>(const Task&) const = default;
};

// Each top run has one queue, for itself and its children, of the tasks that did not fit in a
// slice.
namespace store {

/// A task that is in the queue already moves to its end.
void add_to_backlog(Database& db, RunKey root, const Task& task);
/// One for each of the run's open steps, in a single statement.
void add_for_open_steps(Database& db, RunKey root, RunKey run, Task::Kind kind);
std::optional<Task> take_from_backlog(Database& db, RunKey root);

bool has_backlog(Database& db, RunKey root);
bool has_own_tasks(Database& db, RunKey run);
std::vector<RunKey> roots_with_backlog(Database& db);

}  // namespace store
}  // namespace flow
