#include "shared/base/bytes.hpp"

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <sodium.h>
#include <cctype>
#include <charconv>
#include <cstdint>

namespace flow {
namespace {

static_assert(kBoxKeyBytes == crypto_secretbox_KEYBYTES);
constexpr std::size_t kBoxOverhead = crypto_secretbox_NONCEBYTES + crypto_secretbox_MACBYTES;

const unsigned char* sodium_bytes(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

}  // namespace

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  randombytes_buf(bytes.data(), count);
  return bytes;
}

std::string random_id(std::size_t length) {
  constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string id = random_bytes(length);
  for (char& c : id) c = kAlphabet[static_cast<unsigned char>(c) % kAlphabet.size()];
  return id;
}

std::string to_hex(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

std::string to_base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape({text.data(), text.size()}, &bytes)) return std::nullopt;
  return bytes;
}

std::string digest(std::string_view bytes) {
  std::string hash(crypto_generichash_BYTES, '\0');
  crypto_generichash(reinterpret_cast<unsigned char*>(hash.data()), hash.size(),
                     reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), nullptr,
                     0);
  return hash;
}

std::string url_escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((byte < 0x80 && std::isalnum(byte) != 0) || c == '-' || c == '_' || c == '.') {
      escaped += c;
    } else {
      escaped += fmt::format("%{:02X}", byte);
    }
  }
  return escaped;
}

std::string url_unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view digits = text.substr(at + 1, 2);
    const char* const end = digits.data() + digits.size();
    std::uint8_t byte = 0;
    const bool is_escape = text[at] == '%' && digits.size() == 2 &&
                           std::from_chars(digits.begin(), end, byte, 16).ptr == end;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return plain;
}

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
