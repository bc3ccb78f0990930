#include <fmt/format.h>
#include <unistd.h>

#include "cli/commands/flow_files.hpp"
#include "cli/framework/context.hpp"
#include "cli/framework/parse.hpp"
#include "shared/flow/graph.hpp"
#include "shared/flow/loader.hpp"
#include "shared/protocol/flows.hpp"

namespace flow {
namespace {

constexpr unsigned kLongestTabSeconds = 2;

class Completer {
 public:
  Completer(Context& context, const ParsedLine& line, std::string typed)
      : context_(context), line_(line), typed_(std::move(typed)) {}

  std::string answer() {
    const std::size_t equals = typed_.find('=');
    if (line_.awaiting_value != nullptr) {
      offer_values(line_.awaiting_value->complete, line_.awaiting_value->choices);
    } else if (line_.options_ended || !typed_.starts_with('-')) {
      offer_operands();
    } else if (equals == std::string::npos) {
      for (const Option* option : line_.path.options()) offer(option->name, option->help);
    } else if (const Option* option = line_.path.find_option(typed_.substr(0, equals))) {
      lead_ = typed_.substr(0, equals + 1);
      offer_values(option->complete, option->choices);
    }
    return also_ + '\n' + offers_;
  }

 private:
  void offer(std::string_view word, std::string_view help = "") {
    const std::string whole = lead_ + printable(word);
    if (whole.starts_with(typed_)) offers_ += whole + '\t' + printable(help) + '\n';
  }

  void offer_operands() {
    const Command& command = line_.path.last();
    for (const Command& below : command.subcommands) {
      if (line_.operands.empty() && !below.summary.empty()) offer(below.name, below.summary);
    }
    const Positional* positional = line_.positional_for(line_.operands.size());
    if (positional == nullptr) return;
    const bool past_program = positional->complete == Complete::kProgram && !line_.operands.empty();
    offer_values(past_program ? Complete::kFile : positional->complete, {});
  }

  void offer_values(Complete kind, const std::vector<std::string_view>& choices) {
    for (const std::string_view choice : choices) offer(choice);
    if (kind == Complete::kFile || kind == Complete::kFlowOrFile) also_ = "files";
    if (kind == Complete::kProgram) also_ = "programs";
    if (kind == Complete::kFlow || kind == Complete::kFlowOrFile) {
      const auto list = stored("/v1/flows", {}).as<FlowList>();
      const FlowFile own = kind == Complete::kFlowOrFile ? project_file() : FlowFile();
      for (const FlowPtr& flow : own.flows) offer(flow->name, summary_of(*flow));
      for (const FlowSummary& flow : list.flows) {
        if (!own.lists(flow.name)) offer(flow.name, flow.description);
      }
    }
    if (kind == Complete::kRun) {
      offer("last", "The newest run");
      const auto page = stored("/v1/runs", {{"limit", "50"}, {"brief", "true"}}).as<RunPage>();
      for (const RunView& run : page.runs) {
        offer(run.id, fmt::format("{} {} {}", run.flow, name_of(run.status),
                                  relative_time(run.created_at)));
      }
    }
  }

  /// With no flows unless it lists some, and is sound.
  static FlowFile project_file() {
    try {
      const auto path = project_file_here();
      FlowFile file = path ? load_flow_files(*path).front() : FlowFile();
      return file.is_list ? std::move(file) : FlowFile();
    } catch (const Error&) {
      return {};
    }
  }

  /// Nothing where no daemon answers: a Tab neither starts one nor prints an error.
  RawJson stored(const std::string& route, const Query& query) {
    ClientOptions& options = context_.client_options();
    options.start_daemon = false;
    options.org = line_.find("--org").value_or(options.org);
    // A half-typed --server is not sent $FLOW_TOKEN.
    if (line_.find("--server")) return {};
    try {
      return context_.client().call({"GET", route, "", query});
    } catch (const Error&) {
      return {};
    }
  }

  Context& context_;
  const ParsedLine& line_;
  std::string typed_;
  std::string lead_;
  std::string also_ = "nothing";
  std::string offers_;
};

int complete_words(Context& context, const Arguments& arguments) {
  ::alarm(kLongestTabSeconds);  // A server that does not answer must not hang the shell.
  const Command root = root_command();
  const std::vector<std::string>& words = arguments.all("WORD");
  const ParsedLine line = parse_line(root, std::span(words).first(words.size() - 1));
  context.out().write(Completer(context, line, words.back()).answer());
  return 0;
}

}  // namespace

/// For the scripts in completions/. The first line says what the shell should add by itself
/// ("files", "programs" or "nothing"); each further line is a word, a tab and its help.
Command complete_command() {
  return {.name = "__complete",
          .positionals = {{"WORD", "The line after 'flowctl', up to the cursor", Count::kVerbatim}},
          .handler = complete_words};
}

}  // namespace flow
