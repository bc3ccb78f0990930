#include "daemon/triggers/signature.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>

#include "shared/base/bytes.hpp"

namespace flow {
namespace {

constexpr std::string_view kHookSecretPrefix = "whsec_";
constexpr Duration kHookTimeTolerance = std::chrono::minutes(5);

std::string hmac_sha256(std::string_view key, std::initializer_list<std::string_view> parts) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  };
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, bytes(key), key.size());
  for (const std::string_view part : parts) {
    crypto_auth_hmacsha256_update(&state, bytes(part), part.size());
  }
  std::string mac(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(mac.data()));
  return mac;
}

bool equal_in_constant_time(std::string_view a, std::string_view b) {
  return a.size() == b.size() && sodium_memcmp(a.data(), b.data(), a.size()) == 0;
}

struct SignedParts {
  std::string id;
  std::string time;
  std::string signature;
  std::string_view body;
};

/// Senders show it with the prefix or without. Empty where it is no base64.
std::string standard_hook_key(std::string_view secret) {
  if (secret.starts_with(kHookSecretPrefix)) secret.remove_prefix(kHookSecretPrefix.size());
  return from_base64(secret).value_or("");
}

bool signed_as_standard(const std::string& secret, const SignedParts& parts) {
  const std::string key = standard_hook_key(secret);
  if (key.empty()) return false;
  const std::string expected =
      "v1," + to_base64(hmac_sha256(key, {parts.id, ".", parts.time, ".", parts.body}));
  const auto offered = absl::StrSplit(parts.signature, ' ');
  return std::any_of(offered.begin(), offered.end(), [&expected](auto one) {
    return equal_in_constant_time({one.data(), one.size()}, expected);
  });
}

bool signed_as_github(const std::string& secret, const SignedParts& parts) {
  return equal_in_constant_time(absl::AsciiStrToLower(parts.signature),
                                "sha256=" + to_hex(hmac_sha256(secret, {parts.body})));
}

bool signed_as_sapiom(const std::string& secret, const SignedParts& parts) {
  return equal_in_constant_time(
      absl::AsciiStrToLower(parts.signature),
      to_hex(hmac_sha256(secret, {parts.time, ".", parts.id, ".", parts.body})));
}

struct SignatureScheme {
  std::string_view name;
  bool (*signed_with)(const std::string& secret, const SignedParts&);
  std::string_view id_header;
  std::string_view signature_header;
  std::string_view time_header;
  Duration time_unit{};
  std::string_view event_header;
};

constexpr std::array<SignatureScheme, 3> kSignatureSchemes{{
    {.name = "standard",
     .signed_with = signed_as_standard,
     .id_header = "webhook-id",
     .signature_header = "webhook-signature",
     .time_header = "webhook-timestamp",
     .time_unit = std::chrono::seconds(1)},
    {.name = "github",
     .signed_with = signed_as_github,
     .id_header = "x-github-delivery",
     .signature_header = "x-hub-signature-256",
     .event_header = "x-github-event"},
    {.name = "sapiom",
     .signed_with = signed_as_sapiom,
     .id_header = "x-sapiom-event-id",
     .signature_header = "x-sapiom-signature",
     .time_header = "x-sapiom-timestamp",
     .time_unit = Duration(1)},
}};

void check_signed_time(const SignatureScheme& scheme, const std::string& text, WallTime now) {
  const std::int64_t present = now.time_since_epoch() / scheme.time_unit;
  const std::int64_t slack = kHookTimeTolerance / scheme.time_unit;
  std::int64_t time = 0;
  if (absl::SimpleAtoi(text, &time) && time >= present - slack && time <= present + slack) return;
  throw Error(ErrorKind::kUnauthorized, "unauthorized",
              fmt::format("The signature is right, but {} must be within 5 minutes of {}. Check "
                          "the sender's clock, and sign each resend again",
                          scheme.time_header, present));
}

}  // namespace

std::string new_hook_secret() {
  return std::string(kHookSecretPrefix) + to_base64(random_bytes(33));
}

void check_hook_secret(std::string_view scheme, std::string_view secret) {
  constexpr std::size_t kLongestHookSecret = 1024;
  if (secret.empty() || secret.size() > kLongestHookSecret || secret.contains('\n')) {
    throw invalid(fmt::format("A hook's secret is one line of 1 to {} bytes", kLongestHookSecret));
  }
  if (scheme == "standard" && standard_hook_key(secret).empty()) {
    throw invalid(
        "A Standard Webhooks secret is whsec_ and then base64: copy it whole from the sender");
  }
}

Error unauthorized_hook() {
  return {ErrorKind::kUnauthorized, "unauthorized",
          "The signature is wrong, or there is no such hook. Check the URL, the secret and the "
          "scheme, and sign the exact bytes that are sent"};
}

HookHeaders verify_signature(std::string_view scheme_name, std::span<const std::string> secrets,
                             const SignedMessage& message, WallTime now) {
  const auto* scheme = std::ranges::find(kSignatureSchemes, scheme_name, &SignatureScheme::name);
  if (scheme == kSignatureSchemes.end()) throw unauthorized_hook();
  const auto header = [&message](std::string_view name) {
    return std::string(name.empty() ? "" : message.header(name).value_or(""));
  };
  const SignedParts parts{header(scheme->id_header), header(scheme->time_header),
                          header(scheme->signature_header), message.body};
  const auto signed_it = [&](const std::string& secret) {
    return scheme->signed_with(secret, parts);
  };
  if (std::ranges::none_of(secrets, signed_it)) throw unauthorized_hook();
  if (!scheme->time_header.empty()) check_signed_time(*scheme, parts.time, now);
  if (parts.id.empty()) {
    throw invalid(fmt::format("The header {} is missing. Give each message an id of its own",
                              scheme->id_header));
  }
  return {parts.id, header(scheme->event_header)};
}

}  // namespace flow
