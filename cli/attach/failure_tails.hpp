#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "shared/protocol/events.hpp"
#include "shared/supervisor/mask_lines.hpp"

namespace flow {

/// Keeps the end of each failed attempt's output, for reports. It gives plain text that starts with
/// a whole line where it can, as a CI service could not mask a part of a secret.
class FailureTails {
 public:
  static constexpr std::size_t kKeptBytes = std::size_t{16} << 10U;

  void on_event(const ProgressEvent& event);
  void on_output(std::int64_t attempt, bool is_stderr, std::string_view bytes);

  [[nodiscard]] std::string of_attempt(std::int64_t attempt) const;
  /// Of the latest failure of this step, or of an item or a child's step below it.
  [[nodiscard]] std::string of_step(const std::string& label) const;

  /// A step that runs a child flow has no output of its own, and is given its child's.
  [[nodiscard]] std::string of_last_try(const StepView& step) const;

 private:
  struct Tail {
    std::string label;
    std::string text;
    std::array<MaskLineFinder, 2> mask_finders;  ///< For each stream.

    void add(const std::vector<OutputPiece>& pieces);
  };

  std::map<std::int64_t, Tail> tails_;
};

}  // namespace flow
