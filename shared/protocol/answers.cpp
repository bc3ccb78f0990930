#include "shared/protocol/answers.hpp"

#include <absl/strings/ascii.h>

#include "shared/base/json.hpp"
#include "shared/base/shell_quote.hpp"

namespace flow {

std::string AskedInput::prompt() const {
  return name + (description.empty() ? "" : ", " + description) + " (" + choices + ')' +
         (default_text.empty() ? "" : " [" + default_text + ']');
}

std::vector<AskedInput> asked_inputs(const RawJson& inputs) {
  std::vector<AskedInput> asked;
  const Json declared = inputs.parse();
  for (const auto& [name, input] : declared.items()) {
    std::string choices;
    for (const Json& value : member(input, "enum"))
      choices += (choices.empty() ? "" : "|") + json_as_text(value);
    asked.push_back(
        {.name = name,
         .description = member_text(input, "description"),
         .choices = choices.empty() ? absl::AsciiStrToUpper(member_text(input, "type")) : choices,
         .default_text = member_text(input, "default"),
         .needed = optional_flag(input, "required") && !input.contains("default"),
         .secret = optional_flag(input, "secret")});
  }
  return asked;
}

std::vector<std::string> answer_commands(const WaitView& wait, const std::string& run_id,
                                         const std::string& invocation) {
  std::string options;
  std::string payload;
  for (const AskedInput& input : asked_inputs(wait.inputs.or_empty())) {
    if (!input.needed) continue;
    options += " -i " + shell_quote(input.name + '=' + input.choices);
    payload += (payload.empty() ? "{" : ", ") + dump_json(input.name) + ": " + input.choices;
  }
  if (!wait.signal) {
    const std::string target = run_id + " --question " + wait.question.or_empty();
    return {invocation + " approve " + target + options, invocation + " reject " + target};
  }
  const std::string& correlation = wait.correlation.or_empty();
  return {invocation + " signal " + shell_quote(*wait.signal) +
          (correlation == run_id ? " --run " : " --correlation ") + shell_quote(correlation) +
          (payload.empty() ? "" : " --payload " + shell_quote(payload + '}'))};
}

}  // namespace flow
