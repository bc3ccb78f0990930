#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "shared/base/time.hpp"

namespace flow {

/// Keeps work that may block off the caller's thread. A thread ends soon after its last job.
class BackgroundJobs {
 public:
  using Sequel = std::function<void()>;

  /// Jobs that may wait without end must not have a limit. Throws std::system_error.
  explicit BackgroundJobs(std::size_t most_threads = SIZE_MAX);

  /// Does `work` on another thread, which may outlive this object, so it must own all that it uses.
  /// It must not throw. What it returns, if anything, is called by `run_sequels`.
  /// While no thread can be made the work waits, and `run_sequels` tries again.
  void start(std::function<Sequel()> work);

  /// Has `run_sequels` call this, once the delay is over.
  void post(Sequel sequel, Duration delay = {});

  /// Readable when `run_sequels` has something to do.
  [[nodiscard]] int fd() const;
  void run_sequels();

 private:
  class Queues;
  std::shared_ptr<Queues> queues_;
};

}  // namespace flow
