#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace flow {

class WireReader;
class WireWriter;

/// The files that a list of globs chooses, with a hash of each one's contents.
class FileDigests {
 public:
  /// Called often while files are found and read. It may throw, to end that.
  using Pause = std::function<void()>;

  /// Reads only the files whose inode, size or times differ from those in `known`, or which had
  /// only just changed then. Throws Error or std::system_error.
  static FileDigests take(int folder, const std::vector<std::string>& globs,
                          const FileDigests& known, const Pause& pause);

  /// The globs that chose no file.
  [[nodiscard]] const std::vector<std::string>& idle_globs() const { return idle_globs_; }
  /// Whether storing this would spare the next `take` some reading.
  [[nodiscard]] bool has_learnt() const { return has_learnt_; }

  /// As "src/a.c changed, and 2 more"; empty where both hold the same.
  [[nodiscard]] std::string changes_since(const FileDigests& earlier) const;
  /// A file that was written, even if it holds the same again; empty for none.
  [[nodiscard]] std::string touched_since(const FileDigests& earlier) const;

  void write(WireWriter& out) const;
  static FileDigests read(WireReader& in);

 private:
  struct File {
    std::string path;
    std::int64_t status = 0;  ///< A hash of all that a write changes in its inode.
    bool settled = false;     ///< Any later write gives it another status.
    std::array<std::int64_t, 2> contents{};
  };

  class Index;

  /// Each path that is new, gone or not `same`, with a word for which of them.
  [[nodiscard]] std::vector<std::pair<std::string, const char*>> differences(
      const FileDigests& earlier, bool (*same)(const File&, const File&)) const;

  std::vector<File> files_;
  std::vector<std::string> idle_globs_;
  bool has_learnt_ = false;
};

}  // namespace flow
