#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "cli/attach/screen.hpp"
#include "cli/framework/context.hpp"
#include "shared/os/terminal_mode.hpp"
#include "shared/protocol/answers.hpp"
#include "shared/protocol/events.hpp"

namespace flow {

/// Who a decision is recorded as from, unless it says. Containers and some crons set no $USER.
std::string local_user_name();

/// Lets a person at the terminal answer approvals and cut backoffs short. Input is read only while
/// there is such a question, and only in the foreground.
class Prompts {
 public:
  /// Without a terminal for stdin and stderr, it does nothing.
  Prompts(Context& context, Screen& screen, bool offers_keys);

  void on_event(const ProgressEvent& event);

  /// To wait on; negative while nothing is asked.
  [[nodiscard]] int awaited() const;
  /// Nothing tells of `fg`, so `attend` is also due after this long; -1 for never.
  [[nodiscard]] int look_again_in_ms() const;
  /// Asks what is to be asked, and acts on an answer.
  void attend();
  void close();

 private:
  struct Approval {
    std::string run;
    std::string question;
    std::string step;
    std::vector<AskedInput> inputs;
    /// What has been typed for the inputs, in their order, once the answer is yes.
    std::optional<std::vector<std::string>> typed;
  };
  struct Backoff {
    std::string run;
    std::int64_t attempt = 0;
  };

  void on_step(const StepView& step);
  void ask_approval();
  void show_question(const Approval& approval);
  void read_answer();
  void decide(std::int64_t id, bool approved);
  void offer_keys();
  void read_key();
  /// An answer that comes too late, or is not allowed, is no reason to leave the run.
  /// False where its inputs were wrong.
  bool send(const std::string& route, const Json& body);

  Context& context_;
  Screen& screen_;
  bool open_;
  bool offers_keys_;
  // By step id.
  std::map<std::int64_t, Approval> approvals_;
  std::map<std::int64_t, Backoff> backoffs_;
  std::optional<std::int64_t> asked_;
  bool run_has_news_ = false;  ///< A notice may have been printed below the question.
  std::optional<KeyMode> key_mode_;
};

}  // namespace flow
