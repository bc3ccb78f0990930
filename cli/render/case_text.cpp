#include "cli/render/case_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/render/terminal.hpp"
#include "cli/render/text.hpp"
#include "shared/protocol/test_report.hpp"

namespace flow {
namespace {

std::string describe_case_timeline(const std::vector<TimelineEntry>& timeline,
                                   const Terminal& terminal) {
  std::size_t time_width = 0;
  std::size_t step_width = 0;
  for (const TimelineEntry& entry : timeline) {
    time_width = std::max(time_width, entry.at.size());
    step_width = std::max(step_width, display_width(printable(entry.step)));
  }
  std::string text = "    timeline\n";
  for (const TimelineEntry& entry : timeline) {
    const std::string at = fmt::format("{:>{}}", entry.at, time_width);
    text += fmt::format("      {}  {:<{}}  {}\n", terminal.paint(at, Colour::kDim),
                        printable(entry.step), step_width, printable(entry.event));
  }
  return text;
}

}  // namespace

std::string describe_case_failures(const CaseReport& report, const Terminal& terminal) {
  std::string text;
  for (const TestFailure& failure : report.failures) {
    text += "    " + terminal.paint(printable(failure.message), Colour::kBold) + '\n';
    if (!failure.expected) continue;
    text += fmt::format("      expected  {}\n      got       {}\n",
                        terminal.paint(printable(*failure.expected), Colour::kGreen),
                        terminal.paint(printable(failure.got.or_empty()), Colour::kRed));
  }
  return text + describe_case_timeline(report.timeline, terminal);
}

}  // namespace flow
