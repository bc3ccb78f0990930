#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cli/render/terminal.hpp"
#include "shared/json.hpp"
#include "shared/time.hpp"

namespace flow {

/// The steps under way, as the lines of a terminal's live area.
class LiveSteps {
 public:
  /// `key` tells steps apart, and `label` is what to call this one.
  void update(const std::string& key, const std::string& label, const Json& step);

  /// Whether anything is running, as against waiting.
  [[nodiscard]] bool busy() const;
  [[nodiscard]] std::vector<std::string> lines(const Terminal& terminal, WallTime now) const;

 private:
  struct Entry {
    std::string label;
    Json step;
  };

  std::map<std::string, std::uint64_t> places_;
  std::map<std::uint64_t, Entry> entries_;  ///< In the order that they began.
  std::uint64_t next_place_ = 0;
};

}  // namespace flow
