#pragma once

#include <string>

#include "shared/protocol/run.hpp"

namespace flow {

/// The job of GitHub Actions in which a run is followed. One that is not active does nothing.
class GithubJob {
 public:
  /// GitHub's runner reads stdout and stderr apart, and puts stderr's lines first, so output would
  /// leave its fold. Where both go straight to the runner, this makes them one stream. A stdout
  /// that a script reads is left alone.
  explicit GithubJob(bool is_active);

  [[nodiscard]] bool has_summary() const { return !summary_path_.empty(); }
  /// Adds a whole run to the job's summary. Throws std::system_error.
  void summarize(const RunView& run) const;

 private:
  std::string summary_path_;
};

}  // namespace flow
