#include "shared/supervisor/plain_command.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <ranges>
#include <string_view>

#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 4> kBashAndItsFlags{"bash", "-eo", "pipefail", "-c"};

/// None of these is special to bash anywhere but in a command's first word.
constexpr std::string_view kPlainCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789 _-+./,:=@%";

/// Builtins and reserved words, each between spaces.
constexpr std::string_view kWordsOfBash =
    " . : alias bg bind break builtin caller case cd command compgen complete compopt continue "
    "coproc declare dirs disown do done echo elif else enable esac eval exec exit export false fc "
    "fg fi for function getopts hash help history if in jobs kill let local logout mapfile popd "
    "printf pushd pwd read readarray readonly return select set shift shopt source suspend test "
    "then time times trap true type typeset ulimit umask unalias unset until wait while ";

/// They change what bash does, or bash changes them. So does any whose name starts with BASH, as
/// that of an exported function does.
constexpr std::string_view kVariablesOfBash =
    " COMP_WORDBREAKS DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID EXECIGNORE FUNCNAME GROUPS HISTCMD "
    "IFS LINENO OPTERR OPTIND PIPESTATUS POSIXLY_CORRECT POSIX_PEDANTIC PPID PS4 RANDOM SECONDS "
    "SHELLOPTS SRANDOM UID ";

bool is_listed(std::string_view word, std::string_view list) {
  return list.contains((' ' + std::string(word)) + ' ');
}

/// Empty where the script is more than one program and its arguments.
std::vector<std::string> plain_words(std::string_view script) {
  if (script.ends_with('\n')) script.remove_suffix(1);
  if (script.find_first_not_of(kPlainCharacters) != std::string_view::npos) return {};
  std::vector<std::string> words;
  while (!script.empty()) {
    if (const std::string_view word = take_until(script, ' '); !word.empty())
      words.emplace_back(word);
  }
  if (words.empty()) return {};
  // An assignment, a job's name, or what bash would take for an option of its own.
  const std::string& first = words.front();
  const bool is_program = !first.contains('=') && !std::string_view("%-+").contains(first[0]);
  return is_program && !is_listed(first, kWordsOfBash) ? words : std::vector<std::string>();
}

std::vector<std::string> candidates_on_path(const std::string& program, std::string_view path) {
  if (program.contains('/')) return {"_=" + program};
  std::vector<std::string> candidates;
  // Bash has rules of its own for `~`, `.` and empty entries.
  while (path.starts_with('/')) {
    const std::string_view folder = take_until(path, ':');
    candidates.push_back(
        std::string("_=").append(folder).append(folder.ends_with('/') ? "" : "/").append(program));
  }
  return candidates;
}

/// The variables that bash reads as it starts, and passes on as it sees fit.
struct StartingVariables {
  std::optional<std::string_view> path;
  std::optional<std::string_view> level;
  std::string_view folder;
  std::string_view earlier_folder;
  bool from_ssh = false;
};

/// Nothing where one of them needs bash. Adds those that it would pass on untouched to `passed`.
std::optional<StartingVariables> sort_variables(const std::vector<std::string>& environment,
                                                std::vector<const char*>& passed) {
  StartingVariables found;
  for (const std::string& entry : environment) {
    std::string_view value = entry;
    const std::string_view name = take_until(value, '=');
    if (name.empty() || name.size() == entry.size() || name.starts_with("BASH") ||
        (kVariablesOfBash.contains(name) && is_listed(name, kVariablesOfBash))) {
      return std::nullopt;
    }
    if (name == "PATH") found.path = value;
    if (name == "SHLVL") found.level = value;
    found.from_ssh = found.from_ssh || name == "SSH_CLIENT" || name == "SSH2_CLIENT";
    if (name == "PWD") {
      found.folder = value;
    } else if (name == "OLDPWD") {
      found.earlier_folder = value;
    } else if (name != "_" && name != "PS1" && name != "PS2") {
      passed.push_back(entry.c_str());
    }
  }
  return found;
}

/// Bash adds one to SHLVL, and takes it off again as it becomes the command.
bool leaves_level_alone(const StartingVariables& found) {
  constexpr unsigned kDeepest = 900;
  const std::string_view text = found.level.value_or("0");
  const std::optional<unsigned> level = parse_all_as<unsigned>(text);
  // The first shell under ssh reads ~/.bashrc.
  return level && *level <= kDeepest && std::to_string(*level) == text &&
         (*level > 0 || !found.from_ssh);
}

/// False where the folders are not as simple as that.
bool add_folder_variables(const StartingVariables& found, const std::string& directory,
                          std::vector<std::string>& variables) {
  namespace fs = std::filesystem;
  std::error_code error;
  const bool holds = found.folder.starts_with('/') &&
                     (found.folder == directory || fs::equivalent(found.folder, directory, error));
  const std::string folder =
      holds ? std::string(found.folder) : fs::canonical(directory, error).string();
  variables.push_back("PWD=" + folder);
  if (found.earlier_folder.starts_with('/') && fs::is_directory(found.earlier_folder, error))
    variables.push_back("OLDPWD=" + std::string(found.earlier_folder));
  return !folder.empty() && (found.earlier_folder.empty() || found.earlier_folder.starts_with('/'));
}

}  // namespace

std::optional<PlainCommand> find_plain_command(const AttemptSpec& spec) {
  // Only for a script: a list that names bash is executed as it is written.
  if (!spec.script || spec.arguments.size() <= kBashAndItsFlags.size() ||
      !std::ranges::starts_with(spec.arguments, kBashAndItsFlags)) {
    return std::nullopt;
  }
  PlainCommand command{.arguments = plain_words(spec.arguments[kBashAndItsFlags.size()])};
  if (command.arguments.empty()) return std::nullopt;
  const auto found = sort_variables(spec.environment, command.environment);
  if (!found || !found->path || !leaves_level_alone(*found) ||
      !add_folder_variables(*found, spec.directory, command.own_variables)) {
    return std::nullopt;
  }
  if (!found->level) command.own_variables.emplace_back("SHLVL=0");
  for (const std::string& entry : command.own_variables)
    command.environment.push_back(entry.c_str());
  command.candidates = candidates_on_path(command.arguments.front(), *found->path);
  return command;
}

}  // namespace flow
