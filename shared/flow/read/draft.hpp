#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "shared/flow/definition.hpp"
#include "shared/flow/reference.hpp"
#include "shared/flow/syntax/source.hpp"

namespace flow {

/// Where a reference stands, which decides what it may read.
struct ReferenceSite {
  enum class Kind : std::uint8_t { kLimitKey, kFlowSetting, kFlowOutput, kItemList, kStep };

  Kind kind = Kind::kFlowSetting;
  std::size_t step = 0;  ///< For the last two kinds: in Flow::all_steps.
};

struct ReferenceUse {
  Reference reference;
  const SyntaxNode* node = nullptr;
  ReferenceSite site;
};

/// The nodes behind a step, for the checks that need the whole flow.
struct StepOrigin {
  const SyntaxNode* node = nullptr;
  std::vector<const SyntaxNode*> needs;
  std::vector<const SyntaxNode*> next;
  std::size_t rank = 0;  ///< In a group: above that of every step that it needs.
};

/// A flow on its way from nodes to a checked Flow. Each pass reports to `source` and goes on with
/// a harmless value, so that one load finds every problem.
struct FlowDraft {
  SourceFile& source;
  Flow& flow;
  const SyntaxNode* listed = nullptr;  ///< The `flows` of its file, if that has them.
  std::vector<StepOrigin> origins;     ///< In the order of Flow::all_steps.
  std::vector<Step*> steps;            ///< The same, once they are linked.
  std::vector<ReferenceUse> references;
  bool has_cycle = false;  ///< Among `needs`, which leaves the ranks meaningless.
};

// The passes, in their order.

void read_flow(FlowDraft& draft, const SyntaxNode& root);
/// Names the steps, and resolves `needs` and `next`.
void link_steps(FlowDraft& draft);
void check_references(FlowDraft& draft);
/// Looks for $INPUT_ variables that nothing sets.
void check_shell_texts(FlowDraft& draft);
/// Looks for $HOME and the like in data, where no shell would expand them.
void check_unexpanded_variables(FlowDraft& draft, const SyntaxNode& root);
/// Sets the flow's `scratch_notice`.
void check_scratch_across_waits(FlowDraft& draft);
/// Only for a draft with no problems.
void write_canonical(FlowDraft& draft);

}  // namespace flow
