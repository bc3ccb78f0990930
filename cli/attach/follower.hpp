#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/attach/failure_tails.hpp"
#include "cli/attach/github_job.hpp"
#include "cli/attach/host.hpp"
#include "cli/attach/narrator.hpp"
#include "cli/attach/prompts.hpp"
#include "cli/attach/relay.hpp"
#include "cli/client/interrupts.hpp"
#include "cli/framework/context.hpp"
#include "cli/render/junit.hpp"

namespace flow {

/// Starts a run and stays with it to its end: relays its output, tells its progress, and cancels it
/// at each Ctrl-C, TERM or HUP.
class Follower : protected StreamListener {
 public:
  /// Without `host`, the daemon runs the steps. `report`, where given, gets failed steps' output.
  Follower(Context& context, Voice voice, Host* host, JunitReport* report = nullptr);

  /// Gives the run as it ended.
  WithJson<RunView> follow(Call call);

  /// Writes out a file, if there is one, from its start.
  void pass_on(const Fd& file, bool to_stderr);

  [[nodiscard]] bool stdout_closed() const { return screen_.out_error() != 0; }
  /// Whether stdout failed for a reason other than its reader's leaving.
  [[nodiscard]] bool lost_output() const;

 protected:
  [[nodiscard]] bool has_joined() const { return joined_; }

  void on_event(const ProgressEvent& event) override;
  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes) override;
  Interest interest() override;
  Next on_wake() override;

 private:
  /// A runner's link leads to the renewer of its lease instead.
  [[nodiscard]] bool links_to_daemon() const {
    return host_ != nullptr && host_->hosting().lease == nullptr;
  }
  Fd enclosure() override { return links_to_daemon() ? host_->new_link() : Fd(); }
  void on_sent() override;

  void write_reports(const RunView& run);
  void give_terminal_to(const AttemptStartedEvent& attempt);
  [[nodiscard]] bool leaves_interrupts_to_command() const;
  void send_cancels();
  void tell_of_trouble();

  Context& context_;
  Host* host_;
  JunitReport* report_;
  GithubJob github_;  ///< Before `screen_`, which notes where the outputs lead.
  std::optional<FailureTails> tails_;
  Interrupts interrupts_;
  Screen screen_;
  Narrator narrator_;
  OutputRelay relay_;
  Prompts prompts_;
  std::string run_id_;
  bool joined_ = false;  ///< The run is another caller's, so an interrupt here must not cancel it.
  bool in_attempt_ = true;  ///< As far as is known: one may have begun before any word of it.
  int cancels_sent_ = 0;
  int cancels_told_ = 0;
  bool told_of_stdout_ = false;
};

/// Starts the run that `body` describes, and streams it. It waits no longer than `body` allows.
Call start_call(const std::string& route, const Json& body, bool brief = false);

/// What goes before each line of a step that writes beside others.
std::string line_prefix(const AttemptStartedEvent& attempt, const Terminal& terminal);

/// 0, 1 or 130.
int exit_code_of_run(const RunView& run);

}  // namespace flow
