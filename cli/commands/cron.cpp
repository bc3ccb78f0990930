#include "shared/flow/cron.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

constexpr std::int64_t kMostCronSlots = 100'000;

int print_cron_slots(Context& context, const Arguments& arguments) {
  const Cron cron(arguments.text("EXPRESSION"), arguments.text("--timezone"));
  const std::int64_t count = arguments.integer("--count", 1).value_or(5);
  if (count > kMostCronSlots) throw invalid(fmt::format("--count is at most {}", kMostCronSlots));
  WallTime time = arguments.has("--after") ? parse_time(arguments.text("--after")) : wall_now();
  std::vector<std::string> slots;
  while (std::ssize(slots) < count) {
    const std::optional<WallTime> slot = cron.next(time);
    if (!slot) break;
    time = *slot;
    slots.push_back(cron.format(time));
  }
  if (slots.empty()) throw invalid("Daylight saving skips every time of this schedule: change it");
  context.result(slots, fmt::format("{}", fmt::join(slots, "\n")));
  if (const auto notice = either_day_notice(arguments.text("EXPRESSION"))) context.note(*notice);
  return 0;
}

}  // namespace

Command cron_command() {
  return {.name = "cron",
          .summary = "Show when a cron expression fires",
          .details = "Prints one time a line, with the zone's offset. It needs no daemon.",
          .positionals = {{"EXPRESSION", "Five fields in quotes, or @daily and the like"}},
          .options = {{"--timezone", "ZONE", "Such as Europe/Riga (default: the machine's)"},
                      {"--after", "TIME", "Start after this RFC 3339 time (default: now)"},
                      {"--count", "N", "How many times to show (default: 5)"}},
          .examples = {{"flowctl cron '30 2 * * mon-fri' --timezone America/New_York",
                        "The next five weeknights at 02:30"}},
          .handler = print_cron_slots,
          .offline = true};
}

}  // namespace flow
