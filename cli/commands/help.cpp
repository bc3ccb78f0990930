#include "cli/framework/help.hpp"

#include "cli/framework/context.hpp"
#include "cli/framework/parse.hpp"

namespace flow {
namespace {

int show_help(Context& context, const Arguments& arguments) {
  const Command root = root_command();
  std::vector<std::string> words = arguments.all("COMMAND");
  words.insert(words.begin(), "--help");
  const ParsedLine line = parse_line(root, words);
  check_line(line);  // Refuses a mistyped command.
  context.out().write(help_text(line.path, context.out()));
  return 0;
}

}  // namespace

Command help_command() {
  return {.name = "help",
          .summary = "Show the help of a command",
          .positionals = {{"COMMAND", "The command, and any subcommand", Count::kAny}},
          .handler = show_help};
}

}  // namespace flow
