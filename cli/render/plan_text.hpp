#pragma once

#include <string>

namespace flow {

struct RunPlan;
struct Terminal;

/// Printable lines: each step with its settings below it, then what the limits say.
std::string render_plan(const RunPlan& plan, const Terminal& terminal);

}  // namespace flow
