#pragma once

#include <optional>

#include "daemon/engine/extension.hpp"
#include "daemon/engine/flows/lookup.hpp"

namespace flow {

struct ActiveStep;

/// An extension that has a say in what `flow` steps start, as a test does.
class ChildChooser : public Extension {
 public:
  /// Nothing leaves it to the flow that the step names. An Error fails the step.
  virtual std::optional<Target> child_instead(Transaction& tx, const ActiveStep& step) = 0;
};

}  // namespace flow
