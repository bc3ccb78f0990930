#include "shared/protocol/place.hpp"

#include <absl/strings/ascii.h>

#include <sys/stat.h>
#include <unistd.h>
#include <filesystem>
#include <optional>

#include "shared/base/split.hpp"
#include "shared/flow/names.hpp"
#include "shared/os/file.hpp"

namespace flow {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostGitFileBytes = std::size_t{1} << 20;
/// A clone of a clone belongs to the first one's origin; the bound ends a circle of them.
constexpr int kMostLocalOrigins = 8;

/// Without the blanks and line ends around it.
std::string_view stripped(std::string_view text) {
  const auto kept = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {kept.data(), kept.size()};
}

std::string git_file_text(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return "";
  try {
    return read_file(path, kMostGitFileBytes);
  } catch (const std::system_error&) {
    return "";
  }
}

fs::path without_links(const fs::path& path) {
  std::error_code unreadable;
  const fs::path real = fs::weakly_canonical(path, unreadable);
  if (unreadable) return path;
  return real.has_filename() ? real : real.parent_path();
}

/// The folder that all worktrees of a repository share, if `top` is one of them.
std::optional<fs::path> shared_git_folder(const fs::path& top) {
  fs::path folder = top / ".git";
  const std::string pointer = git_file_text(folder);
  if (pointer.starts_with("gitdir:")) {
    folder = top / stripped(std::string_view(pointer).substr(pointer.find(':') + 1));
  }
  if (std::error_code absent; !fs::exists(folder / "HEAD", absent)) return std::nullopt;
  return without_links(folder / stripped(git_file_text(folder / "commondir")));
}

/// Without its quotes, and any comment after it.
std::string git_config_value(std::string_view text) {
  std::string value;
  bool quoted = false;
  for (const char c : text) {
    if (!quoted && (c == '#' || c == ';')) break;
    if (c == '"') {
      quoted = !quoted;
    } else {
      value += c;
    }
  }
  return std::string(stripped(value));
}

/// That of the remote `origin`, or else of the first: `git clone -o` names it otherwise.
std::string origin_url(const fs::path& git_folder) {
  const std::string config = git_file_text(git_folder / "config");
  std::string section;
  std::string first;
  for (std::string_view rest = config; !rest.empty();) {
    std::string_view line = stripped(take_until(rest, '\n'));
    if (line.starts_with('[')) section = absl::AsciiStrToLower(std::string(take_until(line, ']')));
    const std::string key = absl::AsciiStrToLower(std::string(stripped(take_until(line, '='))));
    if (key != "url" || !section.starts_with("[remote")) continue;
    if (section.ends_with("\"origin\"")) return git_config_value(line);
    if (first.empty()) first = git_config_value(line);
  }
  return first;
}

/// "host/path", however it is reached. A URL's user may be a token, and is never kept.
std::string remote_project(std::string_view url) {
  const std::size_t scheme = url.find("://");
  if (scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
  std::string_view host = take_until(url, scheme != std::string_view::npos ? '/' : ':');
  host.remove_prefix(host.rfind('@') + 1);
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  while (url.starts_with('/')) url.remove_prefix(1);
  while (url.ends_with('/')) url.remove_suffix(1);
  if (url.ends_with(".git")) url.remove_suffix(4);
  return absl::AsciiStrToLower(std::string(host) + '/' + std::string(url));
}

std::string project_of_repository(fs::path git_folder) {
  constexpr std::string_view kFileScheme = "file://";
  fs::path repository;
  for (int hops = 0; hops < kMostLocalOrigins; ++hops) {
    repository = git_folder.filename() == ".git" ? git_folder.parent_path() : git_folder;
    std::string url = origin_url(git_folder);
    if (url.empty()) break;
    if (url.starts_with(kFileScheme)) url.erase(0, kFileScheme.size());
    if (url.find(':') < url.find('/')) return remote_project(url);
    const fs::path origin = without_links(repository / url);
    git_folder = shared_git_folder(origin).value_or(origin);
  }
  return repository;
}

std::optional<std::string> flow_file_between(const std::string& folder, const fs::path& top,
                                             const std::string& name) {
  std::error_code unreadable;
  fs::path at = fs::canonical(folder, unreadable);
  if (unreadable) return std::nullopt;
  for (;; at = at.parent_path()) {
    for (const std::string_view extension : kFlowFileExtensions) {
      std::string file = at / (name + std::string(extension));
      if (fs::is_regular_file(file, unreadable)) return file;
    }
    if (at == top || !at.has_relative_path()) return std::nullopt;
  }
}

}  // namespace

Place Place::of(const std::string& folder) {
  const fs::path real = without_links(folder);
  for (fs::path top = real; top.is_absolute(); top = top.parent_path()) {
    if (const auto git_folder = shared_git_folder(top)) {
      return {project_of_repository(*git_folder), top,
              top == real ? "" : real.lexically_relative(top)};
    }
    if (!top.has_relative_path()) break;
  }
  return {.checkout = real};
}

Place Place::moved_by(const std::string& way) const {
  const fs::path folder =
      (fs::path(checkout) / subfolder / way / "").lexically_normal().parent_path();
  const std::string below = folder.lexically_relative(checkout);
  if (project.empty() || below.starts_with("..")) return {.checkout = folder};
  return {project, checkout, below == "." ? "" : below};
}

bool Place::is_same_as(const Place& other) const {
  if (fs::path(checkout) / subfolder / "" == fs::path(other.checkout) / other.subfolder / "")
    return true;
  return !project.empty() && project == other.project && subfolder == other.subfolder;
}

std::optional<std::string> nearest_flow_file(const std::string& folder, const std::string& name) {
  if (name.contains('/')) return std::nullopt;
  return flow_file_between(folder, Place::of(folder).checkout, name);
}

std::optional<std::string> nearest_project_file(const std::string& folder) {
  const Place place = Place::of(folder);
  auto file = flow_file_between(folder, place.project.empty() ? "/" : place.checkout, "flow");
  if (!file || !place.project.empty() || fs::path(*file).parent_path() == place.checkout)
    return file;
  // Anyone can write /tmp/flow.yaml.
  struct stat status{};
  const bool is_own = ::lstat(file->c_str(), &status) == 0 && status.st_uid == ::geteuid();
  return is_own ? file : std::nullopt;
}

}  // namespace flow
