#pragma once

#include <string>
#include <vector>

#include "shared/protocol/run.hpp"

// What a person is told about answering an approval or a pause.
namespace flow {

/// One of the `inputs` of a wait.
struct AskedInput {
  std::string name;
  std::string description;
  std::string choices;  ///< "eu|us", or its type in capitals.
  std::string default_text;
  bool needed = false;  ///< It is required, and has no default.
  bool secret = false;

  /// "region, where to deploy (eu|us) [eu]"
  [[nodiscard]] std::string prompt() const;
};

std::vector<AskedInput> asked_inputs(const RawJson& inputs);

/// The command that lets the run go on, with a placeholder for each input that is needed. For an
/// approval, the one that rejects it follows.
std::vector<std::string> answer_commands(const WaitView& wait, const std::string& run_id,
                                         const std::string& invocation);

}  // namespace flow
