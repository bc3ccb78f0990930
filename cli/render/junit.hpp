#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "shared/os/file.hpp"
#include "shared/protocol/run.hpp"

namespace flow {

struct CaseReport;

/// A run as JUnit XML: a case for each step, with the end of a failed one's output.
class JunitReport {
 public:
  void set_output(std::int64_t attempt, std::string tail) { tails_[attempt] = std::move(tail); }

  [[nodiscard]] std::string render(const RunView& run) const;
  /// For a run that never began, or was lost sight of.
  static std::string render_error(std::string_view type, std::string_view message);

  /// Those of `flowctl test`, each with its file as its class.
  static std::string render_cases(const std::vector<CaseReport>& cases);

 private:
  [[nodiscard]] std::string output_of(const StepView& step) const;

  std::map<std::int64_t, std::string> tails_;
};

/// Opened before the work, so that a bad path costs no run, and an old report cannot pass for new.
Fd open_report_file(const std::filesystem::path& path);

}  // namespace flow
