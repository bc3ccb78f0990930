#include "tests/unit/executors/rig.hpp"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>

#include "shared/base/bytes.hpp"
#include "shared/os/folders.hpp"
#include "shared/os/processes.hpp"
#include "shared/supervisor/sweep.hpp"

namespace flow {

ScratchFolder::ScratchFolder() : path_("/tmp/flow-exec-" + random_id(12)) {
  make_private_folder(path_);
}

ScratchFolder::~ScratchFolder() { remove_tree(path_); }

LogText read_whole_log(LogReader& reader) {
  LogText text;
  while (const std::optional<LogChunk> chunk = reader.next()) {
    (chunk->stream == OutputStream::kStdout ? text.out : text.err) += chunk->bytes;
  }
  return text;
}

NoThreads::NoThreads() {
  ::pthread_getattr_default_np(&usual_);
  pthread_attr_t impossible;
  ::pthread_attr_init(&impossible);
  ::pthread_attr_setstacksize(&impossible, std::size_t{1} << 60);
  ::pthread_setattr_default_np(&impossible);
  ::pthread_attr_destroy(&impossible);
}

NoThreads::~NoThreads() {
  ::pthread_setattr_default_np(&usual_);
  ::pthread_attr_destroy(&usual_);
}

bool is_alive(pid_t pid) {
  const std::optional<Process> process = find_process(pid);
  return process && !process->dead;
}

Rig::Rig() : sandbox_{{random_id(12)}, 1} {
  make_private_folder(path("home"));
  restart({});
}

Rig::~Rig() {
  crash();
  for (std::int64_t key = 1; key <= std::min<std::int64_t>(attempts_, 4); ++key) {
    sweep_attempt(AttemptId{sandbox_.run, AttemptKey{key}}.text(), {});
  }
}

AttemptSpec Rig::command(std::vector<std::string> arguments) {
  return {.id = {sandbox_.run, AttemptKey{++attempts_}},
          .sandbox = sandbox_,
          .arguments = std::move(arguments),
          .environment = {"PATH=/usr/bin:/bin"},
          .directory = folder_.path(),
          .input_json = std::make_shared<const std::string>(R"({"a":1})"),
          .kill_grace = std::chrono::seconds(60)};
}

AttemptSpec Rig::script(const std::string& text) {
  AttemptSpec spec = command({"bash", "-e"});
  spec.script = text;
  return spec;
}

AttemptResult Rig::run(const AttemptSpec& spec) {
  executor().start(spec);
  return await_end(spec.id);
}

AttemptResult Rig::await_end(const AttemptId& id) { return await<AttemptEnded>(id).result; }

std::vector<std::string> Rig::release() {
  executor().release(sandbox_);
  return await<SandboxReleased>(sandbox_).killed;
}

LogText Rig::log(const AttemptId& id, const AttemptResult& result) const {
  const auto reader = result.inline_log ? read_inline_log(*result.inline_log)
                                        : logs().open(id, ExecutorKind::kLocal);
  REQUIRE(reader);
  return read_whole_log(*reader);
}

void Rig::crash() {
  executors_.reset();
  events_.clear();
}

void Rig::restart(const std::vector<Orphan>& orphans, bool sandbox_is_open) {
  crash();
  executors_.emplace(make_executors(Launcher::fork_now(), {.home = path("home")}));
  executor().recover(orphans, sandbox_is_open ? std::vector{sandbox_} : std::vector<SandboxId>());
}

void Rig::until(const std::function<bool()>& condition) {
  const SteadyTime deadline = steady_now() + std::chrono::seconds(30);
  while (!condition()) {
    if (steady_now() > deadline) FAIL("timed out");
    pollfd ready{.fd = executors_ ? executor().event_fd() : -1, .events = POLLIN};
    if (::poll(&ready, 1, 5) <= 0) continue;
    ++turns_;
    for (ExecutorEvent& event : executor().take_events()) events_.push_back(std::move(event));
  }
}

void Rig::take_turns(int count) {
  until([&, last = turns_ + count] { return turns_ >= last; });
}

std::string Rig::path(const std::string& name) const { return folder_.path() + '/' + name; }

bool Rig::exists(const std::string& name) const { return ::access(path(name).c_str(), F_OK) == 0; }

void Rig::write(const std::string& name, const std::string& text, mode_t mode) const {
  write_all(open_file(path(name), O_WRONLY | O_CREAT | O_TRUNC, mode).get(), text);
}

pid_t Rig::await_pid(const std::string& name) {
  until([&] { return exists(name) && read_file(path(name), 100).ends_with('\n'); });
  return std::stoi(read_file(path(name), 100));
}

}  // namespace flow
