#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cli/render/terminal.hpp"
#include "shared/protocol/run.hpp"

namespace flow {

/// The steps under way, as the lines of a terminal's live area.
class LiveSteps {
 public:
  void update(const std::string& label, const StepView& step);

  /// Whether anything is running, as against waiting.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] std::vector<std::string> lines(const Terminal& terminal, WallTime now) const;

 private:
  struct Entry {
    std::string label;
    StepView step;
  };

  std::map<std::int64_t, Entry> entries_;  ///< By id, which puts a group before its steps.
};

}  // namespace flow
