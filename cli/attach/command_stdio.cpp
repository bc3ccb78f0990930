#include "cli/attach/command_stdio.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <fcntl.h>
#include <cstdlib>
#include <filesystem>

#include "shared/base/error.hpp"
#include "shared/supervisor/hosting.hpp"

namespace flow {

Fd open_temporary_file() {
  std::string path = std::filesystem::temp_directory_path() / "flowctl-XXXXXX";
  Fd file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) throw_errno("cannot create " + path);
  ::unlink(path.c_str());
  return file;
}

CommandStdio::CommandStdio(const Plan& plan)
    : plan_(plan), joined_(plan.hold[1] && are_one_output(plan.output, STDERR_FILENO)) {
  struct stat input{};
  if (plan.replay_input && ::fstat(STDIN_FILENO, &input) == 0) {
    if (S_ISREG(input.st_mode)) input_start_ = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode)) input_spool_ = open_temporary_file();
  }
  renew_held_files();  // A bad $TMPDIR shows before a run exists.
}

void CommandStdio::renew_held_files() {
  if (plan_.hold[0] && !joined_) held_[0] = open_temporary_file();
  if (plan_.hold[1]) held_[1] = open_temporary_file();
}

std::array<int, 3> CommandStdio::begin_attempt() {
  if (input_start_) ::lseek(STDIN_FILENO, *input_start_, SEEK_SET);
  renew_held_files();
  const int errors = held_[1] ? held_[1].get() : STDERR_FILENO;
  const int output = held_[0] ? held_[0].get() : plan_.output;
  return {STDIN_FILENO, joined_ ? errors : output, errors};
}

}  // namespace flow
