#pragma once

#include <functional>
#include <memory>

namespace flow {

/// Keeps work that may block off the engine's thread. No thread exists while there is none.
class BackgroundJobs {
 public:
  using Sequel = std::function<void()>;

  /// Throws std::system_error.
  BackgroundJobs();

  /// Does `work` on a thread of its own, which may outlive this object, so it must own all that it
  /// uses. What it returns, if anything, is called by `run_sequels`.
  void start(std::function<Sequel()> work);

  /// Has `run_sequels` call this.
  void post(Sequel sequel);

  /// Readable when there are sequels.
  [[nodiscard]] int fd() const;
  void run_sequels();

 private:
  struct Mailbox;
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace flow
