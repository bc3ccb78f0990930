#pragma once

#include "daemon/engine/steps/step.hpp"

// A needed flow runs once under a top run, however many steps there need it. The first of them
// starts the child run and has its attempt; the others only take its result.
namespace flow {

inline constexpr const char* kNeedKind = "need";

/// Takes the result of a run that has met the need, waits for one that is at it, or starts one.
void begin_need(Transaction& tx, const ActiveStep& step);

/// Tells the steps that share the child, other than the one that started it.
void shared_child_changed(Transaction& tx, const RunRecord& child);

/// Whether each other need of its flow comes before it or after it.
bool is_needed_alone(const Step& spec);

}  // namespace flow
