#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// The description of a command. Parsing, help, completions and the manual all come from it.
namespace flow {

class Arguments;
class Context;

/// What a Tab offers, besides any `choices`.
enum class Complete : std::uint8_t { kNothing, kFile, kFlow, kFlowOrFile, kRun, kProgram };

enum class Count : std::uint8_t {
  kOne,
  kOptional,
  kOneOrMore,
  kAny,
  kVerbatim,     ///< One or more, and from the first on nothing is read as an option.
  kAfterDashes,  ///< All that follows `--`. It comes last.

};

struct Positional {
  std::string_view name;  ///< "RUN"
  std::string_view help;
  Count count = Count::kOne;
  Complete complete = Complete::kNothing;
};

struct Option {
  std::string_view name;   ///< "--timeout"
  std::string_view value;  ///< "DURATION"; empty for a flag.
  std::string_view help;
  char letter = '\0';  ///< The short form.
  bool repeatable = false;
  bool value_optional = false;  ///< `--name` alone, or with a duration.
  Complete complete = Complete::kNothing;
  std::vector<std::string_view> choices;  ///< Where given, nothing else is accepted.
};

struct Example {
  std::string_view line;  ///< "flowctl runs --status FAILED"
  std::string_view help;
};

/// Gives the exit code. A thrown Error is reported, and its status decides the code.
using Handler = int (*)(Context&, const Arguments&);

struct Command {
  std::string_view name;
  std::string_view summary;  ///< One short line with no full stop. Empty hides the command.
  std::string_view details;  ///< Paragraphs, a newline between them; they are wrapped when shown.
  std::vector<Positional> positionals;
  std::vector<Option> options;
  /// Options of the commands above it that it neither offers nor accepts.
  std::vector<std::string_view> without;
  std::vector<Command> subcommands;
  std::vector<Example> examples;
  Handler handler = nullptr;  ///< Without one, a subcommand is required.
  bool offline = false;       ///< It and its subcommands never call a daemon.
};

/// flowctl itself: the global options, and the commands of cli/commands/list.def. Where a line's
/// first word is one of those, the others are left out, as describing them all takes a while.
Command root_command(std::string_view first_word = "");

/// Carries out a command line, less the program's name, and gives the exit code.
int dispatch(const Command& root, const std::vector<std::string>& words);

}  // namespace flow
