#pragma once

#include <doctest/doctest.h>
#include <pthread.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/executors/executors.hpp"

namespace flow {

/// A temporary folder that goes with its contents.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

struct LogText {
  std::string out;
  std::string err;
};

LogText read_whole_log(LogReader& reader);

/// The real local executor in a home of its own, driven as the engine drives it.
class Rig {
 public:
  Rig();
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig();

  /// A new attempt of a bash script, in the folder that `path` refers to.
  AttemptSpec script(const std::string& text);
  AttemptSpec command(std::vector<std::string> arguments);

  AttemptResult run(const AttemptSpec& spec);
  AttemptResult await_end(const AttemptId& id);
  std::vector<std::string> release();
  LogText log(const AttemptId& id, const AttemptResult& result) const;

  /// Drops the executor as a killed daemon would.
  void crash();
  void restart(const std::vector<Orphan>& orphans, bool sandbox_is_open = true);

  /// Takes events until the condition holds.
  void until(const std::function<bool()>& condition);

  /// Takes events until the executor has had work this many times.
  void take_turns(int count);
  [[nodiscard]] bool has_events() const { return !events_.empty(); }

  template <typename Event, typename Id>
  Event await(const Id& id) {
    const auto matches = [&](const ExecutorEvent& event) {
      return std::holds_alternative<Event>(event) && std::get<Event>(event).id == id;
    };
    until([&] { return std::ranges::any_of(events_, matches); });
    const auto found = std::ranges::find_if(events_, matches);
    Event event = std::get<Event>(*found);
    events_.erase(found);
    return event;
  }

  [[nodiscard]] std::string path(const std::string& name) const;
  [[nodiscard]] bool exists(const std::string& name) const;
  void write(const std::string& name, const std::string& text, mode_t mode = 0600) const;
  /// Waits for a script to write a pid and a newline to this file.
  pid_t await_pid(const std::string& name);

  [[nodiscard]] Executor& executor() const { return *executors_->executor; }
  [[nodiscard]] const LogFiles& logs() const { return *executors_->logs; }
  [[nodiscard]] const SandboxId& sandbox() const { return sandbox_; }

 private:
  ScratchFolder folder_;
  SandboxId sandbox_;
  std::optional<Executors> executors_;
  std::vector<ExecutorEvent> events_;
  std::int64_t attempts_ = 0;
  int turns_ = 0;
};

/// While this exists, the process can make no thread.
class NoThreads {
 public:
  NoThreads();
  NoThreads(const NoThreads&) = delete;
  NoThreads& operator=(const NoThreads&) = delete;
  ~NoThreads();

 private:
  pthread_attr_t usual_{};
};

bool is_alive(pid_t pid);

}  // namespace flow
