#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "shared/base/json_fwd.hpp"
#include "shared/base/json_text.hpp"
#include "shared/protocol/directive.hpp"
#include "shared/supervisor/attempt.hpp"

namespace flow {

/// What a result comes to. The supervisor and the engine both go by this.
struct AttemptVerdict {
  bool failed = false;
  /// Where a command that exited 0 left an output or a directive that cannot be read.
  std::string flaw;
  JsonText output;
  std::optional<Directive> directive;
};

AttemptVerdict verdict_on(const AttemptResult& result);

/// Reads what a command wrote to $FLOW_OUTPUT into an object: `key=value` lines and `key<<END`
/// blocks, whose values are strings and of which the last for a key wins, or one JSON object.
/// Throws Error, which names the line and quotes none of the text, as that may hold a secret.
Json parse_step_output(std::string_view text);

}  // namespace flow
