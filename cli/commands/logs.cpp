#include <poll.h>

#include <cerrno>
#include <set>
#include <system_error>

#include "cli/attach/follower.hpp"
#include "cli/commands/log_search.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

struct LogReaderLeft : std::exception {};

class LogPrinter final : public StreamListener {
 public:
  LogPrinter(const Context& context, std::string only_step)
      : out_(context.out()),
        only_step_(std::move(only_step)),
        screen_(context.out(), context.err()),
        relay_(
            [this](bool is_stderr, std::string_view bytes) { screen_.write(is_stderr, bytes); }) {}

  void on_event(const ProgressEvent& event) override {
    if (const auto* ended = std::get_if<AttemptEndedEvent>(&event)) relay_.end(ended->attempt);
    const auto* started = std::get_if<AttemptStartedEvent>(&event);
    if (started != nullptr && started->prefixed && started->step != only_step_) {
      relay_.set_prefix(started->attempt, line_prefix(*started, out_));
    }
  }

  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) override {
    relay_.write(attempt, is_stderr,
                 stamp_.empty() ? bytes : std::string_view(stamped(attempt, is_stderr, bytes)));
    check_stdout();
  }

  void on_output_time(std::optional<WallTime> time) override {
    stamp_ = time ? out_.paint(format_time(*time), Colour::kDim) + ' ' : "";
  }

  // With no events asked for, poll(2) reports only that a pipe's reader has gone.
  Interest interest() override { return {{{out_.fd, 0}}}; }
  Next on_wake() override {
    pollfd watch{out_.fd, 0, 0};
    if (::poll(&watch, 1, 0) > 0) throw LogReaderLeft();
    return Next::kContinue;
  }

  void finish() {
    relay_.end_all();
    check_stdout();
  }

 private:
  /// With the time at the start of each line.
  std::string stamped(std::int64_t attempt, bool is_stderr, std::string_view bytes) {
    std::string text;
    bool within_line = open_lines_.erase({attempt, is_stderr}) > 0;
    while (!bytes.empty()) {
      const std::string_view line = bytes.substr(0, std::min(bytes.find('\n'), bytes.size()) + 1);
      text.append(within_line ? std::string_view() : stamp_).append(line);
      within_line = !line.ends_with('\n');
      bytes.remove_prefix(line.size());
    }
    if (within_line) open_lines_.emplace(attempt, is_stderr);
    return text;
  }

  void check_stdout() const {
    const int error = screen_.out_error();
    if (error == EPIPE) throw LogReaderLeft();
    if (error != 0) throw std::system_error(error, std::generic_category(), "writing to stdout");
  }

  Terminal out_;
  std::string only_step_;
  Screen screen_;
  OutputRelay relay_;
  std::string stamp_;
  std::set<std::pair<std::int64_t, bool>> open_lines_;
};

/// Writes one array piece by piece, so that a log of any size needs little memory.
class JsonLogPrinter final : public StreamListener {
 public:
  explicit JsonLogPrinter(const Terminal& out) : out_(out) {}

  void on_event(const ProgressEvent& event) override {
    if (const auto* ended = std::get_if<AttemptEndedEvent>(&event)) end(ended->attempt);
    if (const auto* started = std::get_if<AttemptStartedEvent>(&event)) {
      attempts_[started->attempt].started = *started;
    }
  }

  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) override {
    Logged& logged = attempts_[attempt];
    logged.time = time_;
    std::string& held = logged.cut_character.at(is_stderr ? 1 : 0);
    std::string text = held + std::string(bytes);
    held = text.substr(whole_characters(text));
    text.resize(text.size() - held.size());
    print(logged, is_stderr, text);
  }

  void on_output_time(std::optional<WallTime> time) override { time_ = time; }

  [[nodiscard]] bool has_begun() const { return begun_; }

  void finish() {
    while (!attempts_.empty()) end(attempts_.begin()->first);
    out_.write(begun_ ? "\n]\n" : "[]\n");
  }

 private:
  struct Logged {
    AttemptStartedEvent started;
    std::array<std::string, 2> cut_character;
    std::optional<WallTime> time;
  };

  void end(std::int64_t attempt) {
    const Logged& logged = attempts_[attempt];
    print(logged, false, logged.cut_character[0]);
    print(logged, true, logged.cut_character[1]);
    attempts_.erase(attempt);
  }

  void print(const Logged& logged, bool is_stderr, const std::string& text) {
    if (text.empty()) return;
    const Json piece{{"run_id", logged.started.run_id},
                     {"step", logged.started.step},
                     {"attempt", logged.started.number},
                     {"stream", is_stderr ? "stderr" : "stdout"},
                     {"time", logged.time ? Json(format_time(*logged.time)) : Json()},
                     {"text", text}};
    out_.write((std::exchange(begun_, true) ? ",\n" : "[\n") + dump_json(piece));
  }

  Terminal out_;
  std::map<std::int64_t, Logged> attempts_;
  std::optional<WallTime> time_;
  bool begun_ = false;
};

int print_json_log(Context& context, const Call& call) {
  JsonLogPrinter printer(context.out());
  int code = 0;
  try {
    context.client().stream(call, printer);
  } catch (const Error& error) {
    if (!printer.has_begun()) throw;
    context.note("flowctl: " + std::string(error.what()));
    code = exit_code_for(error);
  }
  printer.finish();
  return code;
}

int print_run_log(Context& context, const Arguments& arguments) {
  if (arguments.has("--grep")) return search_logs(context, arguments);
  for (const Option& option : log_search_options()) {
    if (arguments.has(option.name))
      throw invalid(std::string(option.name) + " goes with --grep only");
  }
  if (!arguments.has("RUN")) throw invalid("give a RUN, such as 'last', or --grep PATTERN");
  Call call{"GET", context.pinned_run_route(arguments.text("RUN")) + "/stream?brief=true", ""};
  if (!arguments.has("--follow")) call.target += "&follow=false";
  if (const auto step = arguments.find("--step")) call.target += "&step=" + url_escape(*step);
  if (context.json() || arguments.has("--timestamps")) call.target += "&times=true";
  if (context.json()) return print_json_log(context, call);
  try {
    LogPrinter printer(context, arguments.text("--step"));
    context.client().stream(call, printer);
    printer.finish();
    return 0;
  } catch (const LogReaderLeft&) {
    return 0;
  }
}

}  // namespace

Command logs_command() {
  std::vector<Option> options{
      {"--step", "STEP", "Show only this step"},
      {"--follow", "", "Keep printing until the run ends; Ctrl-C does not cancel it", 'f'},
      {"--timestamps", "", "Start each line with the time at which it was printed", 't'}};
  options.append_range(log_search_options());
  return {.name = "logs",
          .summary = "Print what a run's steps wrote, or search all logs",
          .details =
              "Their stdout goes to stdout and their stderr to stderr, as with 'flowctl run', for "
              "every attempt and child run. With --json it gives a list of pieces, each with "
              "run_id, step, attempt, stream, time and text.\n"
              "--grep searches the lines of all runs, the newest run first, or of RUN and its "
              "children. It exits 1 if none matches.",
          .positionals = {run_positional(Count::kOptional)},
          .options = std::move(options),
          .examples = {{"flowctl logs last --step build 2>&1 | less", ""},
                       {"flowctl logs --grep 'timed? ?out' --flow nightly --since 7d",
                        "Find when a message first appeared"}},
          .handler = print_run_log};
}

}  // namespace flow
