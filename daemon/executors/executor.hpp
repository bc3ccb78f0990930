#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "shared/supervisor/attempt.hpp"

// The seam between the engine, which decides, and whatever runs commands.
namespace flow {

struct AttemptEnded {
  AttemptId id;
  AttemptResult result;
};

/// An attempt turns out never to have begun, and never will unless started again.
struct AttemptUnstarted {
  AttemptId id;
};

/// A running attempt's log has grown. Several may be merged into one.
struct OutputAvailable {
  AttemptId id;
};

/// Where a cluster has put an attempt, or why it waits. Sent when that changes.
struct AttemptPlaced {
  AttemptId id;
  std::string job_id;
  std::string node;
  std::string reason;
};

struct SandboxReleased {
  SandboxId id;
  std::vector<std::string> killed;   ///< Such as "sleep (pid 4242)".
  std::vector<std::string> deleted;  ///< Some of the names that were in its folder.
};

/// The flowctl that hosted this run has ended. Its attempts that had not begun come back as
/// AttemptUnstarted, after this.
struct HostLeft {
  RunId run;
};

using ExecutorEvent = std::variant<AttemptEnded, AttemptUnstarted, OutputAvailable, AttemptPlaced,
                                   SandboxReleased, HostLeft>;

/// What sets one executor apart, as far as the engine must know.
struct ExecutorTraits {
  bool takes_worker = true;  ///< Its attempts count against --workers.
  /// A sandbox that it has used must be released, and cannot just be discarded.
  bool needs_release = false;
  std::string sandboxes_folder;  ///< Where each $FLOW_SANDBOX_DIR is, named by its SandboxId.
  std::string
      states_folder;  ///< With its slash. Where a $FLOW_STATE_DIR must be, if the home will not do.
};

/// Called by one thread at a time, after the commit that decided each call. No call blocks on
/// another process, and none throws: failures come back as events.
class Executor {
 public:
  virtual ~Executor() = default;

  /// Never changes, and is safe from any thread.
  [[nodiscard]] virtual ExecutorTraits traits(ExecutorKind kind) const = 0;

  /// Once, first. Each orphan leads to one AttemptEnded or AttemptUnstarted. Sandboxes other than
  /// `open`, and files of attempts that a crash kept from `forget`, are cleared away.
  virtual void recover(const std::vector<Orphan>& orphans, const std::vector<SandboxId>& open) = 0;

  /// Before any attempt that names this host. Leads to one HostLeft.
  virtual void watch_host(HostId host, const RunId& run) = 0;

  /// Its run has ended, so its supervisors can go, and no HostLeft is needed.
  virtual void dismiss_host(HostId /*host*/) {}

  /// Leads to one AttemptEnded, or to AttemptUnstarted where its host has left.
  virtual void start(AttemptSpec spec) = 0;

  /// TERM to the whole tree, and KILL after the grace period, or at once if `force`. Harmless when
  /// repeated, or after the end.
  virtual void cancel(const AttemptId& id, bool force) = 0;

  /// The result is committed: drops all that is kept of the attempt, but a log that stays in its
  /// file.
  virtual void forget(const AttemptId& id) = 0;

  /// Ends the sandbox's processes (a running attempt as kSandboxExpired), then takes its folder
  /// away. Leads to one SandboxReleased.
  virtual void release(const SandboxId& id) = 0;

  /// For a sandbox known to have no processes: its folder is gone on return, and no event follows.
  virtual void discard(const SandboxId& id) = 0;

  /// Commands that start together take the cores from the engine until all have got going, and
  /// every other run waits meanwhile. So a wide run starts only this many in each turn.
  virtual void set_pace(std::size_t /*starts_for_each_core*/) {}

  /// Readable when `take_events` has work, whether or not that gives an event.
  [[nodiscard]] virtual int event_fd() const = 0;
  virtual std::vector<ExecutorEvent> take_events() = 0;
};

}  // namespace flow
