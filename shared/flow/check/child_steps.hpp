#pragma once

#include "shared/flow/flow_file.hpp"
#include "shared/flow/syntax/source.hpp"

namespace flow {

/// A `flow` step that names a file, or a flow of its own file.
struct ChildStep {
  const SyntaxNode& node;
  FlowAddress address;  ///< As written, so its path is empty for the same file.
  bool is_need = false;
};

/// What can be known before the run: that `file` has the flow, and that it suits the step.
void check_child_step(SourceFile& source, const ChildStep& step, const FlowFile& file);

}  // namespace flow
