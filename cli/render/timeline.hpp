#pragma once

#include <functional>
#include <string>

#include "cli/render/terminal.hpp"
#include "shared/protocol/run.hpp"

namespace flow {

/// Gives a child run by its id, or an empty one to leave its steps out.
using ChildFetcher = std::function<RunView(const std::string& id)>;

/// A run's steps and its children's as a tree, with a bar for when each ran; then what went wrong
/// and what waits. Suggested commands start with `invocation`.
std::string render_timeline(const RunView& run, const ChildFetcher& fetch_child,
                            const Terminal& terminal, const std::string& invocation, WallTime now);

}  // namespace flow
