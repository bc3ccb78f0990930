#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "shared/os/file.hpp"
#include "shared/os/processes.hpp"
#include "shared/supervisor/attempt.hpp"
#include "shared/supervisor/last_success.hpp"

namespace flow {

class Spool;

/// Decides whether a step with `sources` need run, and records its end for the next time.
class UpToDateCheck {
 public:
  /// The spec must be as it was sent. `must_stop` is asked often while files are read.
  UpToDateCheck(const Spool& spool, const AttemptSpec& spec, std::function<bool()> must_stop);

  /// The attempt's result where the command is not to run: it is up to date, its sources cannot be
  /// read, or `must_stop` said so. Throws std::system_error where the spool cannot be used.
  std::optional<AttemptResult> before_command();
  /// Adds why the command ran, and fails a success that did not generate what it should.
  void after_command(AttemptResult& result);

 private:
  struct Stopped {};

  FileDigests digest_files(const std::vector<std::string>& globs, const FileDigests& known);
  std::optional<AttemptResult> compare();
  [[nodiscard]] std::string why_stale(const FileDigests& sources,
                                      const FileDigests& generated) const;
  [[nodiscard]] std::optional<AttemptResult> earlier_result() const;
  /// Why this attempt cannot stand for later ones; empty where it can.
  std::string find_flaw(AttemptResult& result);
  void store(std::string flaw);

  SourceCheck check_;
  std::string attempt_;
  std::string directory_;
  std::string records_;
  std::string path_;
  std::vector<std::string> settings_;
  std::function<bool()> must_stop_;
  SteadyTime next_question_{};
  LastSuccess last_;
  std::string reason_;  ///< Set once the command is to run.
};

}  // namespace flow
