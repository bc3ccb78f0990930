#pragma once

#include <vector>

#include "shared/flow/syntax/source.hpp"

namespace flow {

/// Writes each entry under `flows` out as the mapping of a whole flow: with its name, the settings
/// from the top of the file, and its `needs` as a first step. Reports what is wrong with the list.
std::vector<const SyntaxNode*> expand_flow_list(SourceFile& source, const SyntaxNode& root);

}  // namespace flow
