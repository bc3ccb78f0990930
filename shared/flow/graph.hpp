#pragma once

#include <string>

#include "shared/flow/definition.hpp"

namespace flow {

/// The steps as an indented tree, one a line, with what each does and waits for.
std::string graph_text(const Flow& flow);

/// The steps and the order among them as a Mermaid flowchart.
std::string graph_mermaid(const Flow& flow);

}  // namespace flow
