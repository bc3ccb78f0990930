#pragma once

#include <string>

#include "shared/protocol/run.hpp"

namespace flow {

/// A whole run as GitHub's Markdown: its outcome, and a table of its steps.
std::string markdown_summary(const RunView& run);

}  // namespace flow
