#include "cli/client/test_process.hpp"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/os/program.hpp"
#include "shared/protocol/events.hpp"

namespace flow {

TestProcess::TestProcess(const std::string& filter, const std::vector<std::string>& files) {
  std::vector<std::string> words{companion_program("flowd"), std::string(kTestArgument), filter};
  words.append_range(files);
  PipeEnds pipe = make_pipe_ends();
  pid_ = spawn_program(words[0], words, {.streams = {std::nullopt, pipe.write_end.get()}});
  reports_ = std::move(pipe.read_end);
}

TestProcess::~TestProcess() {
  if (pid_ == 0) return;
  ::kill(pid_, SIGTERM);
  reports_.reset();
  await_exit();
}

int TestProcess::await_exit() {
  int status = 0;
  const pid_t pid = std::exchange(pid_, 0);
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
  return status;
}

bool TestProcess::read_more() {
  std::array<pollfd, 2> polled{{{reports_.get(), POLLIN}, {interrupts_.fd(), POLLIN}}};
  TEMP_FAILURE_RETRY(::poll(polled.data(), polled.size(), -1));
  if (Interrupts::count() > 0) throw Error(ErrorKind::kConflict, "withdrawn", "Interrupted");
  std::array<char, 16384> block{};
  const ssize_t count = TEMP_FAILURE_RETRY(::read(reports_.get(), block.data(), block.size()));
  if (count > 0) unread_.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

std::optional<CaseReport> TestProcess::next() {
  while (!unread_.contains('\n')) {
    if (read_more()) continue;
    if (await_exit() == 0) return std::nullopt;
    throw unavailable("flowd ended before the last case: is it of the same version as flowctl?");
  }
  const std::size_t end = unread_.find('\n');
  const RawJson line{unread_.substr(0, end)};
  unread_.erase(0, end + 1);
  if (!line.as<ErrorEvent>().error.json.empty())
    throw Error::from_json(ErrorKind::kInvalid, line.parse());
  return line.as<CaseReport>();
}

}  // namespace flow
