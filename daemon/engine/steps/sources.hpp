#pragma once

#include "daemon/engine/steps/step.hpp"
#include "shared/supervisor/attempt.hpp"

// Steps with `sources`. Whether one is up to date is for its supervisor to find out.
namespace flow {

/// Fills in the spec's `source_check`, after its program. Throws Error.
void describe_sources(Transaction& tx, const ActiveStep& step, AttemptSpec& spec);

/// Records what the supervisor found. Where a retry has built anew, it reuses nothing that follows.
void note_source_check(Transaction& tx, const ActiveStep& step, const AttemptResult& result);

/// Whether the run or one below it has such a step, so that a retry cannot reuse it whole.
bool has_sources(Transaction& tx, const RunId& run);

}  // namespace flow
