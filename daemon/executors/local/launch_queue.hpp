#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>

#include "shared/os/background_jobs.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// The attempts that wait for a supervisor. After a shortage it lets them go a few at a time: many
/// supervisors at once could take the very processes that their commands need.
class LaunchQueue {
 public:
  /// The owner calls `next` again whenever `timers` has run its sequels.
  explicit LaunchQueue(BackgroundJobs& timers) : timers_(timers) {}

  /// Runs take turns, so a wide one does not keep another behind all its attempts.
  void add(const AttemptId& id) { queue_of(id.run).push_back(id); }
  void add_first(const AttemptId& id) { queue_of(id.run).push_front(id); }

  /// One beside which nothing of its run can run goes before all of those.
  void add_lone(const AttemptId& id) { lone_.push_back(id); }

  /// Nothing where none waits, or none may go yet.
  std::optional<AttemptId> next(bool others_than_lone = true);

  void note_shortage();

  /// An attempt has ended, and so given back what another needs.
  void note_room();

 private:
  std::deque<AttemptId>& queue_of(const RunId& run);
  void schedule_round();

  BackgroundJobs& timers_;
  std::map<RunId, std::deque<AttemptId>> waiting_;
  std::deque<RunId> turns_;
  std::deque<AttemptId> lone_;
  bool rationed_ = false;
  std::size_t allowed_ = 0;     ///< In the rest of this round.
  std::size_t next_round_ = 0;  ///< Doubles with each round that meets no shortage.
};

}  // namespace flow
