#include "cli/commands/log_search.hpp"

#include <fmt/format.h>

#include "cli/commands/history.hpp"
#include "cli/render/text.hpp"
#include "shared/protocol/log_search.hpp"

namespace flow {
namespace {

std::string log_search_route(Context& context, const Arguments& arguments) {
  std::string route = "/v1/logs?grep=" + url_escape(arguments.text("--grep")) +
                      since_filter(arguments) + option_filters(arguments, {"step"}) +
                      flow_filter(context, arguments.find("--flow"));
  if (const auto run = arguments.find("RUN")) route += "&run=" + url_escape(*run);
  if (const auto limit = arguments.integer("--limit", 1)) route += fmt::format("&limit={}", *limit);
  if (arguments.has("--ignore-case")) route += "&ignore_case=true";
  if (arguments.has("--fixed")) route += "&fixed=true";
  return route;
}

/// With all its states, where it was drawn again: the match may be in any of them.
std::string uncoloured_line(std::string line) {
  std::erase(line, '\r');
  return printable(plain_output(line));
}

std::string match_line(const Terminal& out, const LogMatch& match, bool with_time) {
  const std::string time =
      with_time && match.time ? out.paint(format_time(*match.time), Colour::kDim) + ' ' : "";
  const std::string step =
      match.step + (match.attempt > 1 ? fmt::format(" (attempt {})", match.attempt) : "");
  return fmt::format("{}{} {} {}", time, out.paint(match.run_id, Colour::kDim),
                     out.paint(printable(match.flow + '/' + step) + ':', Colour::kCyan),
                     uncoloured_line(match.text));
}

}  // namespace

std::vector<Option> log_search_options() {
  return {{"--grep", "PATTERN", "Only the lines that match this regular expression (RE2 syntax)"},
          {"--ignore-case", "", "Ignore case in the pattern", 'i'},
          {"--fixed", "", "Take the pattern as plain text", 'F'},
          {.name = "--flow",
           .value = "FLOW",
           .help = "Search only this flow's runs",
           .complete = Complete::kFlow},
          {"--since", "DURATION", "Search only the runs started within this time"},
          {"--limit", "N", "Stop after this many matches (default: 1000)", 'n'}};
}

int search_logs(Context& context, const Arguments& arguments) {
  if (arguments.has("--follow"))
    throw invalid("--grep does not follow: pipe 'flowctl logs --follow' to grep");
  const auto found = context.get(log_search_route(context, arguments)).as<LogMatches>();
  if (context.json()) {
    context.print_reply(found.matches);
  } else {
    for (const LogMatch& match : found.matches)
      context.print(match_line(context.out(), match, arguments.has("--timestamps")));
  }
  if (found.more)
    context.note(fmt::format("The first {} matches; --limit N gives more", found.matches.size()));
  if (found.matches.empty()) context.note("No line matches.");
  return found.matches.empty() ? kExitFailed : 0;
}

}  // namespace flow
