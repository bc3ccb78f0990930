#include "shared/os/program.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <system_error>
#include <thread>

#include "shared/base/error.hpp"
#include "shared/base/split.hpp"

namespace flow {

namespace {

std::span<char> command_line_space;

}  // namespace

std::string own_program() {
  constexpr std::string_view kGone = " (deleted)";
  std::string path = std::filesystem::read_symlink("/proc/self/exe");
  if (path.ends_with(kGone)) path.resize(path.size() - kGone.size());
  return path;
}

std::string current_folder() {
  std::error_code deleted;
  return std::filesystem::current_path(deleted);
}

std::size_t core_count() {
  static const std::size_t count = std::max(1U, std::thread::hardware_concurrency());
  return count;
}

std::string environment_text(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::optional<std::string> folder_holding(const std::string& program, std::string_view folders) {
  while (!folders.empty()) {
    const std::filesystem::path folder = take_until(folders, ':');
    if (folder.is_absolute() && ::access((folder / program).c_str(), X_OK) == 0)
      return folder.string();
  }
  return std::nullopt;
}

std::string companion_program(const std::string& name) {
  const std::filesystem::path beside = std::filesystem::path(own_program()).parent_path();
  if (::access((beside / name).c_str(), X_OK) == 0) return beside / name;
  if (const auto folder = folder_holding(name, environment_text("PATH")))
    return *folder + '/' + name;
  throw Error(ErrorKind::kUnavailable, "not_installed",
              fmt::format("There is no {} in {} or on PATH: install it beside flowctl", name,
                          beside.string()));
}

Fd open_process(pid_t pid) {
  // The same on every architecture. Older C libraries have neither a wrapper nor a name for it.
  constexpr long kPidfdOpenCall = 434;
  return Fd(static_cast<int>(::syscall(kPidfdOpenCall, pid, 0)));
}

std::vector<char*> exec_list(std::vector<std::string>& words) {
  std::vector<char*> list;
  list.reserve(words.size() + 1);
  for (std::string& word : words) list.push_back(word.data());
  list.push_back(nullptr);
  return list;
}

pid_t spawn_program(const std::string& program, std::vector<std::string> arguments,
                    SpawnOptions options) {
  const std::vector<char*> words = exec_list(arguments);
  const auto variables = options.environment.transform(exec_list);
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (const auto given = options.streams.at(fd)) {
      ::posix_spawn_file_actions_adddup2(&actions, *given, fd);
    } else if (options.detached) {
      ::posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  if (options.detached)
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, program.c_str(), &actions, &attributes, words.data(),
                                   variables ? variables->data() : environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "Cannot start " + arguments.front());
  return pid;
}

void exec_with_own_arguments(const std::string& path) {
  const std::string line = read_file("/proc/self/cmdline", SIZE_MAX);
  std::vector<std::string> words;
  for (std::string_view rest = line; !rest.empty();) words.emplace_back(take_until(rest, '\0'));
  ::execv(path.c_str(), exec_list(words).data());
  throw_errno(path);
}

void remember_command_line(std::span<char*> arguments) {
  std::size_t size = 0;
  for (const char* argument : arguments) {
    if (argument == arguments.front() + size) size += std::strlen(argument) + 1;
  }
  if (size > 0) command_line_space = {arguments.front(), size};
}

void retitle_process(std::string_view title) {
  std::ranges::fill(command_line_space, '\0');
  if (!command_line_space.empty())
    title.copy(command_line_space.data(), command_line_space.size() - 1);
}

}  // namespace flow
