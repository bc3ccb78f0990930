#pragma once

#include <optional>
#include <string>
#include <vector>

namespace flow {

class Transaction;
struct Flow;
struct Step;
struct Target;

/// What a caller asks of one run, beside its input. A retry asks the same, but for `force`.
struct RunOptions {
  std::vector<std::string> arguments;  ///< For "$@".
  std::vector<std::string> only;       ///< Steps.
  std::optional<std::string> from;
  bool force = false;  ///< Steps with `sources` run even if they are up to date.

  /// By Step::index, as `only` and `from` decide; empty where they leave out nothing.
  std::vector<bool> left_out;

  [[nodiscard]] bool leaves_out(std::size_t step) const {
    return step < left_out.size() && left_out[step];
  }

  /// Empty where nothing is asked.
  [[nodiscard]] std::string encode() const;
  static RunOptions decode(const std::string& text);

  bool operator==(const RunOptions&) const = default;
};

/// Checks the options against the flow, and fills in `left_out`. An approval that stands before a
/// chosen step is never left out. Gives notices for the run. Throws Error.
std::vector<std::string> fit_options(Transaction& tx, const Target& target, RunOptions& options);

/// Throws an Error that offers the nearest name.
const Step& step_named(const Flow& definition, const std::string& name);

}  // namespace flow
