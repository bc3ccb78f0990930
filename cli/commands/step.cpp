#include <fcntl.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/os/file.hpp"
#include "shared/protocol/directive.hpp"

namespace flow {
namespace {

template <Directive::Kind kKind>
int leave_directive(Context& context, const Arguments& arguments) {
  Directive directive{.kind = kKind, .correlation = arguments.find("--correlation")};
  for (const char* name : {"STEP", "MESSAGE", "SIGNAL"}) directive.argument += arguments.text(name);
  directive.duration = arguments.duration(arguments.has("--delay") ? "--delay" : "--timeout");
  const std::string path = environment_text(kDirectiveVariable);
  if (path.empty()) throw invalid("'flowctl step' works only inside a step's command");
  write_all(open_file(path, O_WRONLY | O_CREAT | O_TRUNC).get(), directive.encode());
  if (context.json()) context.print(directive.encode());
  return 0;
}

}  // namespace

Command step_command() {
  using Kind = Directive::Kind;
  return {
      .name = "step",
      .summary = "From inside a step: choose what its run does next",
      .details =
          "This takes effect when the step's command exits 0, and the last one given counts. It "
          "needs no daemon.",
      .subcommands =
          {{.name = "goto",
            .summary = "Go on at another step",
            .positionals = {{"STEP", "One of the steps in this step's 'next'"}},
            .handler = leave_directive<Kind::kGoto>},
           {.name = "finish",
            .summary = "End the run here, as a success",
            .handler = leave_directive<Kind::kFinish>},
           {.name = "fail",
            .summary = "Fail this step, with no retry",
            .positionals = {{"MESSAGE", "Why"}},
            .handler = leave_directive<Kind::kFail>},
           {.name = "retry",
            .summary = "Try this step again, using up an attempt",
            .options = {{"--delay", "DURATION", "How long to wait first; 10m at most"}},
            .handler = leave_directive<Kind::kRetry>},
           {.name = "pause",
            .summary = "Wait for a signal, whose payload joins this step's output as 'signal'",
            .positionals = {{"SIGNAL", "The signal's name"}},
            .options = {{"--correlation", "ID",
                         "What the signal must carry (default: the run's id)"},
                        {"--timeout", "DURATION", "Fail the run if none comes in this time"}},
            .handler = leave_directive<Kind::kPause>}},
      .examples = {{"make test || flowctl step goto fix", "Branch on a result"},
                   {R"(flowctl step pause job.done --correlation "$job")", "Wait for a callback"}},
      .offline = true};
}

}  // namespace flow
