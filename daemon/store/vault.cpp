#include "daemon/store/vault.hpp"

#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include <cstdio>

#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/os/file.hpp"
#include "shared/supervisor/mask_lines.hpp"
#include "shared/supervisor/masker.hpp"

namespace flow {
namespace {

/// The folder is synced by SQLite, when it creates its log there before the first commit.
void create_key_file(const std::string& path) {
  const std::string draft = path + ".new";
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  write_all(file.get(), random_bytes(kBoxKeyBytes));
  if (::fsync(file.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) throw_errno(path);
}

}  // namespace

Vault::Vault(const std::string& key_path) {
  if (sodium_init() < 0) throw unavailable("libsodium could not start");
  if (!key_path.empty() && ::access(key_path.c_str(), F_OK) != 0) create_key_file(key_path);
  key_ = key_path.empty() ? random_bytes(kBoxKeyBytes) : read_file(key_path, kBoxKeyBytes);
  if (key_.size() != kBoxKeyBytes) {
    throw unavailable(key_path + " is damaged: restore it from a backup, or delete it and set " +
                      "your secrets and apply your flows again");
  }
}

Blob Vault::seal(std::string_view clear) const { return {seal_box(key_, clear)}; }

MaskLineKeys Vault::mask_line_keys() const { return MaskLineKeys(key_); }

std::string Vault::open(const Blob& sealed) const {
  if (auto clear = open_box(key_, sealed.bytes)) return std::move(*clear);
  throw conflict(
      "A stored environment or secret was encrypted with another flowd.key: put the original key "
      "back, or set the secret and apply the flow again");
}

std::string Vault::fingerprint(std::string_view value) const {
  return digest(key_ + digest(value));
}

std::string Vault::storable_id(const std::string& id,
                               const std::vector<std::string>& secrets) const {
  return secrets.empty() || Masker(secrets).mask(id) == id ? id : to_hex(fingerprint(id));
}

}  // namespace flow
