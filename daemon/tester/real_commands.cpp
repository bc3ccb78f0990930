#include "daemon/tester/real_commands.hpp"

#include <poll.h>
#include <sys/stat.h>

#include <filesystem>

#include "daemon/executors/local/local_executor.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/program.hpp"

namespace flow {
namespace {

std::string unused_temporary_path() {
  constexpr std::size_t kRandomLetters = 12;
  const std::string stated = environment_text("TMPDIR");
  return std::filesystem::absolute(stated.empty() ? "/tmp" : stated) /
         ("flowctl-test-" + random_id(kRandomLetters));
}

}  // namespace

RealCommands::RealCommands(Launcher launcher)
    : launcher_(std::move(launcher)), folder_(unused_temporary_path()) {}

RealCommands::~RealCommands() {
  if (!executor_) return;
  end_all();
  executor_.reset();
  remove_tree(folder_);
}

void RealCommands::start(AttemptSpec spec, bool is_server) {
  if (!executor_) {
    if (::mkdir(folder_.c_str(), S_IRWXU) != 0) throw_errno("Cannot make " + folder_);
    executor_ = std::make_unique<LocalExecutor>(std::move(launcher_), spool());
    executor_->recover({}, {});
  }
  spec.executor = ExecutorKind::kLocal;
  running_.insert(spec.id);
  if (is_server) servers_.insert(spec.id);
  open_.insert(spec.sandbox);
  executor_->start(std::move(spec));
}

void RealCommands::cancel(const AttemptId& id, bool force) {
  servers_.erase(id);
  if (running_.contains(id)) executor_->cancel(id, force);
}

bool RealCommands::release(const SandboxId& id) {
  if (open_.erase(id) == 0) return false;
  releasing_.insert(id);
  executor_->release(id);
  return true;
}

void RealCommands::discard(const SandboxId& id) {
  if (open_.erase(id) != 0) executor_->discard(id);
}

int RealCommands::event_fd() const { return executor_ ? executor_->event_fd() : -1; }

std::vector<ExecutorEvent> RealCommands::take_events() {
  if (running_.empty() && releasing_.empty()) return {};
  std::vector<ExecutorEvent> events = executor_->take_events();
  for (const ExecutorEvent& event : events) {
    if (const auto* released = std::get_if<SandboxReleased>(&event)) releasing_.erase(released->id);
    if (const auto* ended = std::get_if<AttemptEnded>(&event)) {
      running_.erase(ended->id);
      servers_.erase(ended->id);
      executor_->forget(ended->id);
    }
  }
  return events;
}

void RealCommands::end_all() {
  for (const AttemptId& id : running_) cancel(id, false);
  for (const SandboxId& id : std::set(open_)) release(id);
  for (take_events(); is_busy(); take_events()) {
    pollfd polled{executor_->event_fd(), POLLIN};
    ::poll(&polled, 1, -1);
  }
}

}  // namespace flow
