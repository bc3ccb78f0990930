#include <poll.h>

#include <cerrno>
#include <system_error>

#include "cli/attach/follower.hpp"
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
    relay_.write(attempt, is_stderr, bytes);
    check_stdout();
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
  void check_stdout() const {
    const int error = screen_.out_error();
    if (error == EPIPE) throw LogReaderLeft();
    if (error != 0) throw std::system_error(error, std::generic_category(), "writing to stdout");
  }

  Terminal out_;
  std::string only_step_;
  Screen screen_;
  OutputRelay relay_;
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
    std::string& held = logged.cut_character.at(is_stderr ? 1 : 0);
    std::string text = held + std::string(bytes);
    held = text.substr(whole_characters(text));
    text.resize(text.size() - held.size());
    print(logged, is_stderr, text);
  }

  [[nodiscard]] bool has_begun() const { return begun_; }

  void finish() {
    while (!attempts_.empty()) end(attempts_.begin()->first);
    out_.write(begun_ ? "\n]\n" : "[]\n");
  }

 private:
  struct Logged {
    AttemptStartedEvent started;
    std::array<std::string, 2> cut_character;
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
                     {"text", text}};
    out_.write((std::exchange(begun_, true) ? ",\n" : "[\n") + dump_json(piece));
  }

  Terminal out_;
  std::map<std::int64_t, Logged> attempts_;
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
  Call call{"GET", context.pinned_run_route(arguments.text("RUN")) + "/stream?brief=true", ""};
  if (!arguments.has("--follow")) call.target += "&follow=false";
  if (const auto step = arguments.find("--step")) call.target += "&step=" + url_escape(*step);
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
  return {.name = "logs",
          .summary = "Print what a run's steps wrote",
          .details =
              "Their stdout goes to stdout and their stderr to stderr, as with 'flowctl run', for "
              "every attempt and child run. With --json it gives a list of pieces, each with "
              "run_id, step, attempt, stream and text.",
          .positionals = {run_positional()},
          .options = {{"--step", "STEP", "Only this step's"},
                      {"--follow", "", "Go on until the run ends; Ctrl-C leaves it alone", 'f'}},
          .examples = {{"flowctl logs last --step build 2>&1 | less", ""}},
          .handler = print_run_log};
}

}  // namespace flow
