#pragma once

#include <string>
#include <vector>

#include "shared/base/time.hpp"
#include "shared/supervisor/file_digests.hpp"

namespace flow {

/// What is known of the last run of a step with `sources`, in one checkout. It is a file of its
/// own, as it may be large, and losing it costs no more than one run of the step.
struct LastSuccess {
  std::string attempt;  ///< The last to have begun or ended.
  /// Why that attempt counts for nothing; empty after a success. Its files still spare hashing.
  std::string flaw = "it has no earlier success here";
  WallTime finished_at{};
  std::vector<std::string> settings;  ///< Keyed hashes.
  std::string sealed_output;
  FileDigests sources;
  FileDigests generated;

  /// As new where the file is absent, damaged or of another version.
  static LastSuccess load(const std::string& path);
  /// Replaces the file at once. Throws std::system_error.
  void store(const std::string& path, const std::string& own_attempt) const;

  /// Keeps the file from being dropped as unused.
  static void note_use(const std::string& path);
  /// Deletes the files in the folder that have been unused for 30 days. It looks once a day.
  static void drop_unused(const std::string& folder);
};

}  // namespace flow
