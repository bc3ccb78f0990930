#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/blob.hpp"

namespace flow {

class MaskLineKeys;

/// Encrypts what must not be in the database in clear, with a key kept in its own file.
class Vault {
 public:
  /// Makes the key where there is none yet. With no path, it lasts as long as this object.
  explicit Vault(const std::string& key_path);

  [[nodiscard]] Blob seal(std::string_view clear) const;
  /// Throws Error where it was sealed with another key.
  [[nodiscard]] std::string open(const Blob& sealed) const;
  /// For the `::add-mask::` lines in logs.
  [[nodiscard]] MaskLineKeys mask_line_keys() const;

  /// Tells equal values from different ones, and without the key allows no guessing.
  [[nodiscard]] std::string fingerprint(std::string_view value) const;

  /// A caller's id or key as it may be stored in clear: its fingerprint, if it holds a secret.
  [[nodiscard]] std::string storable_id(const std::string& id,
                                        const std::vector<std::string>& secrets) const;

 private:
  std::string key_;
};

}  // namespace flow
