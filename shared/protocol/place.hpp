#pragma once

#include <optional>
#include <string>

namespace flow {

/// Where a folder stands: in which project, and where in which checkout of it.
struct Place {
  /// Its git repository's origin, as in "github.com/acme/shop", or that repository's own path where
  /// it has no origin. Empty where the project is unknown.
  std::string project;
  std::string checkout;   ///< The top of its work tree, or outside git the folder itself. No links.
  std::string subfolder;  ///< From there, so empty outside git.

  /// Reads git's files, and starts no process. What cannot be read leaves the project unknown.
  static Place of(const std::string& folder);

  /// That of the folder at a relative path from this one, if that is in no other repository.
  [[nodiscard]] Place moved_by(const std::string& way) const;

  /// Whether both are one folder, or the same folder in two checkouts of one project.
  [[nodiscard]] bool is_same_as(const Place& other) const;

  bool operator==(const Place&) const = default;
};

/// The nearest flow's file called `name`, from `folder` up to the top of its checkout.
std::optional<std::string> nearest_flow_file(const std::string& folder, const std::string& name);

/// The nearest flow.yaml, likewise. Outside git it may be in any folder above, if it is the user's.
std::optional<std::string> nearest_project_file(const std::string& folder);

}  // namespace flow
