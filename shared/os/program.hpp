#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shared/os/file.hpp"

namespace flow {

/// The path that this process was started from, even if an upgrade has since replaced the file.
std::string own_program();

/// Empty where it has been deleted.
std::string current_folder();

/// At least one.
std::size_t core_count();

/// An environment variable; empty where it is not set.
std::string environment_text(const char* name);

/// The first absolute folder of a list like PATH that holds the program.
std::optional<std::string> folder_holding(const std::string& program, std::string_view folders);

/// The program of that name beside this one, or else on PATH. Throws Error.
std::string companion_program(const std::string& name);

/// A pidfd, which is readable once the process has ended; none where there is no such process.
Fd open_process(pid_t pid);

/// The null-terminated list that exec takes. It points into `words`.
std::vector<char*> exec_list(std::vector<std::string>& words);

struct SpawnOptions {
  /// Descriptors for its stdin, stdout and stderr. Where one is unset, it gets this process's.
  std::array<std::optional<int>, 3> streams;
  /// It has its own session, blocks no signal, and gets /dev/null for each stream that is unset.
  bool detached = false;
  std::optional<std::vector<std::string>> environment;  ///< In place of this process's.
};

/// A `program` with no slash is looked for on PATH. Throws std::system_error.
pid_t spawn_program(const std::string& program, std::vector<std::string> arguments,
                    SpawnOptions options);

/// Runs `path` in place of this process, with the same arguments. Throws std::system_error.
[[noreturn]] void exec_with_own_arguments(const std::string& path);

/// `arguments` are main's. They are the memory in which the kernel finds the command line.
void remember_command_line(std::span<char*> arguments);
/// Overwrites those, as far as there is room, so that `ps` and `pkill -f` do not mistake a forked
/// copy for its parent.
void retitle_process(std::string_view title);

}  // namespace flow
