#include "daemon/store/vault.hpp"

#include <fcntl.h>
#include <sodium.h>
#include <unistd.h>

#include <cstdio>

#include "shared/bytes.hpp"
#include "shared/error.hpp"
#include "shared/file.hpp"

namespace flow {
namespace {

constexpr std::size_t kSealOverhead = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;

const unsigned char* sodium_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

/// The folder is synced by SQLite, when it creates its log there before the first commit.
void create_key_file(const std::string& path) {
  const std::string draft = path + ".new";
  const Fd file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
  write_all(file.get(), random_bytes(crypto_secretbox_KEYBYTES));
  if (::fsync(file.get()) != 0 || std::rename(draft.c_str(), path.c_str()) != 0) throw_errno(path);
}

}  // namespace

Vault::Vault(const std::string& key_path) {
  if (sodium_init() < 0) throw unavailable("libsodium could not start");
  if (::access(key_path.c_str(), F_OK) != 0) create_key_file(key_path);
  key_ = read_file(key_path, crypto_secretbox_KEYBYTES);
  if (key_.size() != crypto_secretbox_KEYBYTES) {
    throw unavailable(key_path + " is damaged: restore it from a backup, or delete it and set " +
                      "your secrets and apply your flows again");
  }
}

Blob Vault::seal(std::string_view clear) const {
  std::string sealed = random_bytes(crypto_secretbox_NONCEBYTES);
  sealed.resize(kSealOverhead + clear.size());
  crypto_secretbox_easy(reinterpret_cast<unsigned char*>(&sealed[crypto_secretbox_NONCEBYTES]),
                        sodium_bytes(clear), clear.size(), sodium_bytes(sealed),
                        sodium_bytes(key_));
  return {std::move(sealed)};
}

std::string Vault::open(const Blob& sealed) const {
  const std::string_view bytes = sealed.bytes;
  if (bytes.size() >= kSealOverhead) {
    const std::string_view box = bytes.substr(crypto_secretbox_NONCEBYTES);
    std::string clear(bytes.size() - kSealOverhead, '\0');
    if (crypto_secretbox_open_easy(reinterpret_cast<unsigned char*>(clear.data()),
                                   sodium_bytes(box), box.size(), sodium_bytes(bytes),
                                   sodium_bytes(key_)) == 0) {
      return clear;
    }
  }
  throw conflict(
      "A stored environment or secret was sealed with another flowd.key: put the original key "
      "back, or set the secret and apply the flow again");
}

}  // namespace flow
