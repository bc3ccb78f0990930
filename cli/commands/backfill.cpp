#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "cli/commands/history.hpp"
#include "cli/commands/limit_options.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/describe.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/triggers.hpp"

namespace flow {
namespace {

struct BackfillReport : SlotList {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;  ///< Or cancelled.
  std::int64_t skipped = 0;
  FLOW_FIELDS(flow, trigger_id, slots, succeeded, failed, skipped)
};

/// Tells only of what needs an answer, which would otherwise look like a backfill that hangs.
class QuestionTeller final : public StreamListener {
 public:
  explicit QuestionTeller(const Context& context) : context_(context) {}

  void on_event(const ProgressEvent& event) override {
    const auto* news = std::get_if<StepEvent>(&event);
    if (news == nullptr) return;
    const std::vector<std::string> commands = resume_commands(news->step, context_.invocation());
    if (commands.empty() || !told_.insert(news->step.id.value_or(0)).second) return;
    context_.note(fmt::format("  {} {}", news->step.name, describe_wait(news->step, wall_now())));
    for (const std::string& command : commands) context_.note("    " + command);
  }

  void on_output(std::int64_t /*attempt*/, bool /*is_stderr*/,
                 std::string_view /*bytes*/) override {}

 private:
  const Context& context_;
  std::set<std::int64_t> told_;
};

std::string slots_route(Context& context, const Arguments& arguments) {
  return flow_route(arguments.text("FLOW")) + "/slots?" + context.whose_flow();
}

RawJson fetch_slots(Context& context, const Arguments& arguments) {
  if (!arguments.has("--from") || !arguments.has("--to")) {
    throw invalid("give both ends, as in --from 2027-03-01 --to 2027-03-08");
  }
  return context.get(slots_route(context, arguments) +
                     option_filters(arguments, {"from", "to", "trigger"}));
}

Table slots_table(const SlotList& list) {
  Table table({"SLOT", "RUN", "STATUS"});
  for (const SlotView& slot : list.slots) {
    table.add({slot.scheduled_at, slot.run_id,
               slot.status ? status_cell(*slot.status) : Cell("not run")});
  }
  return table;
}

void backfill_one(Context& context, const Arguments& arguments, BackfillReport& report,
                  std::size_t place) {
  SlotView& slot = report.slots[place];
  const std::string label =
      fmt::format("[{}/{}] {}", place + 1, report.slots.size(), slot.scheduled_at);
  const Json body{{"scheduled_at", slot.scheduled_at},
                  {"trigger", report.trigger_id},
                  {"again", arguments.has("--again")}};
  slot = start_within_limits(context, [&] {
           return context.send("POST", slots_route(context, arguments), body);
         }).as<SlotView>();
  if (slot.status == Status::kSucceeded) {
    ++report.skipped;
    return context.note(
        fmt::format("{} has already succeeded (run {})", label, slot.run_id.c_str()));
  }
  context.note(fmt::format("{} {} run {}", label, slot.started ? "started" : "is in flight as",
                           slot.run_id.c_str()));
  QuestionTeller teller(context);
  const auto run =
      context.client()
          .stream({"GET", run_route(slot.run_id) + "/stream?brief=true&output=false"}, teller)
          .as<RunView>();
  slot.status = run.status;
  ++(run.status == Status::kSucceeded ? report.succeeded : report.failed);
  context.note("  " + describe_outcome(run));
}

int backfill_slots(Context& context, const Arguments& arguments) {
  const WithJson<SlotList> list = fetch_slots(context, arguments);
  constexpr std::string_view kNoSlots = "The schedule has no past slot in that time.";
  if (arguments.has("--dry-run")) {
    context.print_list(list, slots_table, kNoSlots);
    return 0;
  }
  if (list.slots.empty()) context.note(kNoSlots);
  BackfillReport report{list};
  for (std::size_t place = 0; place < report.slots.size(); ++place)
    backfill_one(context, arguments, report, place);
  context.result(to_raw_json(report),
                 fmt::format("{} succeeded, {} failed, {} had already succeeded", report.succeeded,
                             report.failed, report.skipped));
  return report.failed > 0 ? kExitFailed : 0;
}

}  // namespace

Command backfill_command() {
  return {.name = "backfill",
          .summary = "Run a flow for past times in its schedule, one after another",
          .details =
              "Each scheduled time is called a slot. It goes from the oldest slot to the newest, "
              "waits for the flow's run limits, and skips slots that have succeeded. It goes on "
              "past a failure, and then exits 1. Each run gets its slot as $FLOW_SCHEDULED_AT.\n"
              "A TIME is RFC 3339, or 2027-03-01 or 2027-03-01T06:00 in the schedule's zone. "
              "Ctrl-C starts no more runs and leaves the current one going, and the same command "
              "carries on from there.",
          .positionals = {{"FLOW", "An applied flow with a cron trigger", Count::kOne,
                           Complete::kFlow}},
          .options = {{"--from", "TIME", "Start here; required"},
                      {"--to", "TIME", "Stop before this; required"},
                      {"--trigger", "TRIGGER", "Which schedule, where the flow has several"},
                      {"--again", "", "Also run the slots that have succeeded"},
                      {"--dry-run", "", "Only list the slots, with their runs"}},
          .examples = {{"flowctl backfill sales --from 2027-03-01 --to 2027-03-08", "Seven days"}},
          .handler = backfill_slots};
}

}  // namespace flow
