#include "shared/base/secret_box.hpp"

#include <sodium.h>

#include "shared/base/bytes.hpp"

namespace flow {
namespace {

static_assert(kBoxKeyBytes == crypto_secretbox_KEYBYTES);
constexpr std::size_t kBoxOverhead = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;

const unsigned char* sodium_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

std::string seal_box(std::string_view key, std::string_view clear) {
  std::string box = random_bytes(crypto_secretbox_NONCEBYTES);
  box.resize(kBoxOverhead + clear.size());
  crypto_secretbox_easy(reinterpret_cast<unsigned char*>(&box[crypto_secretbox_NONCEBYTES]),
                        sodium_bytes(clear), clear.size(), sodium_bytes(box), sodium_bytes(key));
  return box;
}

std::optional<std::string> open_box(std::string_view key, std::string_view box) {
  if (key.size() != kBoxKeyBytes || box.size() < kBoxOverhead) return std::nullopt;
  const std::string_view sealed = box.substr(crypto_secretbox_NONCEBYTES);
  std::string clear(box.size() - kBoxOverhead, '\0');
  if (crypto_secretbox_open_easy(reinterpret_cast<unsigned char*>(clear.data()),
                                 sodium_bytes(sealed), sealed.size(), sodium_bytes(box),
                                 sodium_bytes(key)) != 0) {
    return std::nullopt;
  }
  return clear;
}

}  // namespace flow
