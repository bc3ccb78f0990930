#include <algorithm>
#include <system_error>

#include "cli/framework/command.hpp"
#include "cli/framework/context.hpp"
#include "cli/framework/help.hpp"
#include "cli/framework/parse.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

int invoke_command(const ParsedLine& line) {
  const Arguments arguments = check_line(line);
  Context context(arguments);
  if (arguments.has("--help")) {
    context.out().write(help_text(line.path, context.out()));
    return 0;
  }
  if (arguments.has("--version")) {
    context.result({{"version", FLOW_VERSION}}, "flowctl " FLOW_VERSION);
    return 0;
  }
  if (arguments.find("--org") == "") throw invalid("--org is empty: is its variable set?");
  // Before a command can read stdin.
  if (std::ranges::none_of(line.path.commands, &Command::offline))
    become_remote_if_needed(context.client_options());
  return line.path.last().handler(context, arguments);
}

/// A line that does not parse still gets its error as JSON.
int report_for_line(const ParsedLine& line, const Error& error) {
  Arguments arguments;
  if (line.find("--json")) arguments.add("--json", "");
  return Context(arguments).report(error);
}

}  // namespace

int dispatch(const Command& root, const std::vector<std::string>& words) {
  const ParsedLine line = parse_line(root, words);
  if (words.empty()) {
    const Terminal err = Context(Arguments()).err();
    err.try_write(help_text(line.path, err));
    return kExitUsage;
  }
  try {
    return invoke_command(line);
  } catch (const Error& error) {
    return report_for_line(line, error);
  } catch (const std::system_error& error) {
    return report_for_line(line, Error(ErrorKind::kInvalid, "system", error.what()));
  } catch (const std::exception& error) {
    return report_for_line(line, Error(ErrorKind::kInternal, "internal", error.what()));
  }
}

}  // namespace flow
