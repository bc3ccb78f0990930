#pragma once

#include <string>
#include <string_view>

#include "shared/protocol/run.hpp"

namespace flow {

/// A step's label for people. The only step of a listed flow has that flow's name, which is given
/// once: "build", not "build/build". An item's values follow in brackets.
std::string step_title(std::string_view label, std::string_view item = "");

/// A need that another run had met, or the group that stands for a flow's `needs`.
bool is_met_need(const StepView& step);
bool is_needs_group(const StepView& step);

}  // namespace flow
