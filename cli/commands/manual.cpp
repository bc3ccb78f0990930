#include "cli/framework/context.hpp"
#include "cli/framework/help.hpp"

namespace flow {
namespace {

constexpr std::string_view kManualHead =
    R"(.\" Written by scripts/update-manual from the descriptions in cli/commands. Do not edit.
.TH FLOWCTL 1 "" "flowctl" "User Commands"
.nh
.ad l
.SH NAME
flowctl \- run commands and workflows durably, within limits
.SH SYNOPSIS
.B flowctl
[\fIOPTIONS\fR] \fICOMMAND\fR [\fIARGUMENTS\fR]
.SH DESCRIPTION
)";

constexpr std::string_view kManualTail = R"(.SH EXIT STATUS
.TP
.B 0
Success; for run, wait and retry, the run succeeded.
.TP
.B 1
The run failed.
.TP
.B 2
Bad usage, definition or input; no such flow or run.
.TP
.B 69
The daemon cannot be reached, or cannot store.
.TP
.B 74
Output could not be written to stdout.
.TP
.B 75
Refused by a limit: try later.
.TP
.B 130
The run was cancelled.
.PP
exec exits with its command's code, or 124 after a timeout.
.SH ENVIRONMENT
.TP
.B FLOW_HOME
Where all state lives (default: \(ti/.local/state/flowd). Callers that share it share their limits.
.TP
.BR FLOW_ORG ", " FLOW_SERVER
Defaults for \-\-org and \-\-server.
.TP
.B FLOW_TOKEN
The token for \-\-server.
.TP
.BR HTTPS_PROXY ", " HTTP_PROXY ", " NO_PROXY
The proxy for \-\-server, and the servers to reach without it.
.TP
.B NO_COLOR
If not empty, turns colour off.
.TP
.BR GITHUB_ACTIONS ", " GITLAB_CI
If "true", each step's output is folded and a failure is annotated, on stderr.
.SH SEE ALSO
.BR flowd (1),
.BR flow (5)
)";

std::string roff_line(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    if (c == '\\') {
      line += "\\e";
    } else if (c == '\'') {
      line += "\\(aq";
    } else {
      line.append(c == '-' ? "\\" : "").push_back(c);
    }
  }
  return line + '\n';
}

std::string roff_entry(std::string_view label, std::string_view text) {
  return ".TP\n.B\n" + roff_line(label) + (text.empty() ? "\\&\n" : roff_line(text));
}

std::string roff_description(const Command& command) {
  std::string page;
  for (const std::string_view text : paragraphs(command.details)) page += ".PP\n" + roff_line(text);
  for (const Positional& each : command.positionals) {
    page += roff_entry(each.name, each.help);
  }
  for (const Option& each : command.options) {
    page += roff_entry(option_label(each), describe_argument(each.help, each.choices));
  }
  if (!command.examples.empty()) page += ".PP\nFor example:\n";
  for (const Example& example : command.examples) page += roff_entry(example.line, example.help);
  return page;
}

std::string roff_commands(const CommandPath& parent) {
  std::string page;
  for (const Command& command : parent.last().subcommands) {
    if (command.summary.empty()) continue;
    const CommandPath path = parent.below(command);
    page += ".SS " + roff_line(usage_line(path)) + roff_line(std::string(command.summary) + '.');
    page += roff_description(command) + roff_commands(path);
  }
  return page;
}

int print_manual(Context& context, const Arguments& /*arguments*/) {
  const Command root = root_command();
  const std::string description = roff_description(root);
  context.out().write(
      std::string(kManualHead) + description.substr(description.find('\n') + 1) +
      ".SH COMMANDS\nA duration is a number of seconds, or 500ms, 30s, 15m, 1h30m or 2d.\n" +
      roff_commands({{&root}}) + std::string(kManualTail));
  return 0;
}

}  // namespace

/// Prints man/flowctl.1.
Command manual_command() { return {.name = "__manual", .handler = print_manual}; }

}  // namespace flow
