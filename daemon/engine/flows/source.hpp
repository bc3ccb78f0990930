#pragma once

#include <map>
#include <optional>
#include <string>

#include "shared/protocol/ids.hpp"
#include "shared/protocol/place.hpp"

namespace flow {

/// Where a definition came from, and what its child files held at that time.
struct Source {
  std::string path;
  std::optional<Place> recorded_place;         ///< Of its folder. Schema 1 did not record it.
  std::map<std::string, VersionKey> children;  ///< By path, at every depth.

  [[nodiscard]] std::string directory() const;
  /// As recorded, or else as it is on the disk now.
  [[nodiscard]] Place place() const;
  /// Whether both are in one folder, or in the same folder of two checkouts of one project.
  [[nodiscard]] bool is_beside(const Source& other) const;

  [[nodiscard]] std::string encode() const;
  static Source decode(const std::string& text);
};

}  // namespace flow
