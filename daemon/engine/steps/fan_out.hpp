#pragma once

#include "daemon/engine/steps/step.hpp"

namespace flow {

/// Throws an Error where a group of `members` would pass a stated limit. It multiplies out what the
/// definition already shows, so that the refusal comes before the work and not after it.
void check_fan_out(Transaction& tx, const ActiveStep& group, std::size_t members);

}  // namespace flow
