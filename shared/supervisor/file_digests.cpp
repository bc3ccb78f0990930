#include "shared/supervisor/file_digests.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <bit>
#include <ctime>
#include <memory>
#include <unordered_map>

#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/os/glob.hpp"
#include "shared/supervisor/wire.hpp"

namespace flow {
namespace {

constexpr std::size_t kMaxDigestedFiles = 1'000'000;
/// File times come in ticks, of up to 2 seconds, and a second write in one tick leaves no trace.
constexpr std::time_t kSecondsToSettle = 2;

/// The change time is among them, which no program can put back.
std::int64_t hash_of_status(const struct stat& status) {
  const auto fields =
      std::to_array<std::int64_t>({static_cast<std::int64_t>(status.st_ino), status.st_size,
                                   status.st_mode, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                                   status.st_ctim.tv_sec, status.st_ctim.tv_nsec});
  return static_cast<std::int64_t>(XXH3_64bits(fields.data(), sizeof fields));
}

class ContentHasher {
 public:
  ContentHasher(int folder, const FileDigests::Pause& pause) : folder_(folder), pause_(pause) {}

  /// Whether it can be executed counts as content, as it does for git.
  std::array<std::int64_t, 2> hash(const std::string& path, mode_t mode) {
    const Fd file(::openat(folder_, path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (!file && errno == ENOENT) return {};
    if (!file) throw_errno(path);
    XXH3_128bits_reset(state_.get());
    const bool executable = (mode & S_IXUSR) != 0;
    XXH3_128bits_update(state_.get(), &executable, sizeof executable);
    while (const ssize_t size = TEMP_FAILURE_RETRY(::read(file.get(), buffer_.get(), kChunk))) {
      if (size < 0) throw_errno(path);
      XXH3_128bits_update(state_.get(), buffer_.get(), static_cast<std::size_t>(size));
      pause_();
    }
    return std::bit_cast<std::array<std::int64_t, 2>>(XXH3_128bits_digest(state_.get()));
  }

 private:
  static constexpr std::size_t kChunk = std::size_t{128} << 10;

  int folder_;
  const FileDigests::Pause& pause_;
  std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state_{XXH3_createState(),
                                                                  XXH3_freeState};
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kChunk);
};

}  // namespace

/// Finds files by path. They are mostly asked for in their own order, which needs no table.
class FileDigests::Index {
 public:
  explicit Index(const std::vector<File>& files) : files_(files) {}

  const File* find(const std::string& path) {
    if (next_ < files_.size() && files_[next_].path == path) return &files_[next_++];
    for (std::size_t at = places_.empty() ? 0 : files_.size(); at < files_.size(); ++at) {
      places_.emplace(files_[at].path, at);
    }
    const auto found = places_.find(path);
    if (found == places_.end()) return nullptr;
    next_ = found->second + 1;
    return &files_[found->second];
  }

 private:
  const std::vector<File>& files_;
  std::size_t next_ = 0;
  std::unordered_map<std::string_view, std::size_t> places_;
};

FileDigests FileDigests::take(int folder, const std::vector<std::string>& globs,
                              const FileDigests& known, const Pause& pause) {
  FileDigests taken;
  taken.files_.reserve(known.files_.size());
  Index earlier(known.files_);
  ContentHasher hasher(folder, pause);
  const std::time_t settled_before = std::time(nullptr) - kSecondsToSettle;
  const auto add = [&](const std::string& path, const struct stat& status) {
    if (taken.files_.size() == kMaxDigestedFiles) {
      throw too_large(
          fmt::format("its globs match more than the limit of {} files: exclude some "
                      "with !",
                      kMaxDigestedFiles));
    }
    File file{path, hash_of_status(status), status.st_ctim.tv_sec < settled_before};
    const File* before = earlier.find(path);
    const bool unchanged = before != nullptr && before->settled && before->status == file.status;
    file.contents = unchanged ? before->contents : hasher.hash(path, status.st_mode);
    taken.has_learnt_ = taken.has_learnt_ || (!unchanged && file.settled);
    taken.files_.push_back(std::move(file));
  };
  taken.idle_globs_ = find_files(folder, std::vector<Glob>(globs.begin(), globs.end()), add, pause);
  return taken;
}

std::vector<std::pair<std::string, const char*>> FileDigests::differences(
    const FileDigests& earlier, bool (*same)(const File&, const File&)) const {
  std::vector<std::pair<std::string, const char*>> found;
  Index before(earlier.files_);
  for (const File& file : files_) {
    const File* was = before.find(file.path);
    if (was == nullptr) found.emplace_back(file.path, "is new");
    if (was != nullptr && !same(*was, file)) found.emplace_back(file.path, "changed");
  }
  Index now(files_);
  for (const File& file : earlier.files_) {
    if (now.find(file.path) == nullptr) found.emplace_back(file.path, "is gone");
  }
  return found;
}

std::string FileDigests::changes_since(const FileDigests& earlier) const {
  const auto found = differences(
      earlier, [](const File& one, const File& other) { return one.contents == other.contents; });
  if (found.empty()) return "";
  return fmt::format("{} {}{}", found.front().first, found.front().second,
                     found.size() > 1 ? fmt::format(", and {} more", found.size() - 1) : "");
}

std::string FileDigests::touched_since(const FileDigests& earlier) const {
  const auto found = differences(earlier, [](const File& one, const File& other) {
    return one.status == other.status && one.contents == other.contents;
  });
  return found.empty() ? "" : found.front().first;
}

void FileDigests::write(WireWriter& out) const {
  out.number(std::ssize(files_));
  for (const File& file : files_) {
    out.text(file.path).number(file.status).number(file.settled ? 1 : 0);
    out.number(file.contents[0]).number(file.contents[1]);
  }
}

FileDigests FileDigests::read(WireReader& in) {
  FileDigests stored;
  for (std::int64_t left = in.number(); left > 0 && in.ok(); --left) {
    stored.files_.push_back(
        {std::string(in.text()), in.number(), in.number() != 0, {in.number(), in.number()}});
  }
  return stored;
}

}  // namespace flow
