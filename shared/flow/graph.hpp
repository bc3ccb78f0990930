#pragma once

#include <string>

#include "shared/flow/definition.hpp"

namespace flow {

/// The steps as an indented tree, one a line, with what each does and waits for.
std::string graph_text(const Flow& flow);

/// The steps and the order among them as a Mermaid flowchart.
std::string graph_mermaid(const Flow& flow);

// The same for several flows of one file: what each does, and which need which.

std::string overview_text(const std::vector<FlowPtr>& flows);
std::string overview_mermaid(const std::vector<FlowPtr>& flows);

/// A flow's description, or else its needs and its only step, on one line.
std::string summary_of(const Flow& flow);

}  // namespace flow
