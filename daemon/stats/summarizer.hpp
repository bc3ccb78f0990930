#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

#include "daemon/engine/extension.hpp"

namespace flow {

class Engine;
class Readers;

/// Sums up ended runs, so that statistics cost the same in any length of history. The reading and
/// adding happen on a thread of its own, and the writer only stores the sums.
class Summarizer final : public Extension {
 public:
  Summarizer(Engine& engine, Readers& readers) : engine_(engine), readers_(readers) {}

  /// Starts that thread, which ends with the process.
  void start();
  /// Stores the sums of what has ended by now. Not for the engine's thread. Throws Error or
  /// StorageError.
  void catch_up();

  void run_ended(Transaction& tx, const RunRecord& run) override;
  void end_committed(const RunRecord& run) override;

 private:
  Engine& engine_;
  Readers& readers_;
  std::mutex summing_;
  std::mutex mutex_;
  std::condition_variable counted_;
  std::int64_t ended_ = 0;  ///< Since the thread last woke.
};

}  // namespace flow
