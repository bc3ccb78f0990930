#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "shared/os/waker.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// What a commit did to one run. It only names rows: a watcher reads them for itself, so a slow one
/// holds up nobody and queues nothing.
struct RunChange {
  RunId id;
  std::string org;
  std::vector<RunKey> lineage;  ///< The run, then its ancestors.
  bool run_changed = false;
  bool ended = false;
  std::set<StepKey> steps;
  std::set<StepKey> grown_logs;
};

/// What a watcher has yet to look at.
struct Unseen {
  std::map<RunKey, RunId> runs;
  std::set<StepKey> steps;
  std::set<StepKey> grown_logs;
  bool ended = false;  ///< The watched run itself.
};

class Changes;

/// Start watching before the first read, so that nothing falls between the two.
class Watch {
 public:
  enum class Detail : std::uint8_t { kEndOnly, kEverything };

  /// A run and its children.
  Watch(Changes& changes, RunKey run, Detail detail);
  /// Only `runs`: each of the organization's that changed, or whose steps did.
  Watch(Changes& changes, std::string org);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Readable while something is unseen.
  [[nodiscard]] int fd() const { return waker_.fd(); }
  Unseen take();

 private:
  friend class Changes;
  void note(const RunChange& change);

  Changes& changes_;
  RunKey run_{};
  std::string org_;
  Detail detail_ = Detail::kEverything;
  Waker waker_;
  Unseen unseen_;
  bool woken_ = false;
};

/// Tells waiting threads what the engine has committed.
class Changes {
 public:
  void publish(const std::vector<RunChange>& changes);

 private:
  friend class Watch;

  std::mutex mutex_;
  std::set<std::pair<RunKey, Watch*>> watches_;  ///< An organization's are under no key.
};

}  // namespace flow
