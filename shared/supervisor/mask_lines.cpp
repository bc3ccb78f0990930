#include "shared/supervisor/mask_lines.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <sodium.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "shared/base/bytes.hpp"

namespace flow {
namespace {

constexpr std::string_view kMaskCommand = "::add-mask::";

// string_view::find would stop at every colon.
std::size_t find_mask_command(std::string_view bytes, std::size_t from = 0) {
  const void* found =
      ::memmem(bytes.data() + from, bytes.size() - from, kMaskCommand.data(), kMaskCommand.size());
  if (found == nullptr) return std::string_view::npos;
  return static_cast<std::size_t>(static_cast<const char*>(found) - bytes.data());
}

const unsigned char* sodium_input(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

unsigned char* sodium_output(std::string& text) {
  return reinterpret_cast<unsigned char*>(text.data());
}

}  // namespace

void MaskLineFinder::feed(std::string_view bytes, std::vector<OutputPiece>& pieces) {
  while (!bytes.empty()) {
    if (held_.empty()) {
      const std::size_t start = find_start(bytes);
      line_is_blank_ = start == bytes.size() && starts_line(bytes, start);
      bytes.remove_prefix(take_text(bytes.substr(0, start), pieces));
    } else if (held_.size() < kMaskCommand.size() &&
               !bytes.starts_with(kMaskCommand.substr(held_.size(), bytes.size()))) {
      finish(pieces);
      continue;
    }
    const std::size_t size = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    held_ += bytes.substr(0, size);
    bytes.remove_prefix(size);
    if (held_.ends_with('\n') || held_.size() > kLongestMaskLine) finish(pieces);
  }
}

// Within a line nothing is held back, or a prompt such as "Name:" would lack its colon. So a mask
// line may have begun in text that has been passed on.
std::size_t MaskLineFinder::take_text(std::string_view text, std::vector<OutputPiece>& pieces) {
  const auto pass_on = [&](std::string_view part) {
    if (!part.empty()) pieces.push_back({.text = part});
    return part.size();
  };
  if (!joined_) return pass_on(text);
  const std::size_t earlier = last_text_.size();
  const std::size_t start = find_mask_command(last_text_.append(text));
  if (start == std::string_view::npos) {
    last_text_.erase(0, last_text_.size() - std::min(last_text_.size(), kMaskCommand.size() - 1));
    return pass_on(text);
  }
  pass_on(text.substr(0, std::max(start, earlier) - earlier));
  pass_on("\n");
  held_ = kMaskCommand;
  return start + kMaskCommand.size() - earlier;
}

void MaskLineFinder::finish(std::vector<OutputPiece>& pieces) {
  if (held_.empty()) return;
  line_is_blank_ = held_.ends_with('\n');
  if (held_.size() <= kMaskCommand.size()) {
    pieces.push_back({.text = kMaskCommand.substr(0, held_.size())});
    last_text_ = held_;
  } else {
    last_text_.clear();
    pieces.push_back({.mask_line = held_});
  }
  held_.clear();
}

bool MaskLineFinder::starts_line(std::string_view bytes, std::size_t at) const {
  while (at > 0 && absl::ascii_isblank(bytes[at - 1])) --at;
  return at == 0 ? line_is_blank_ : bytes[at - 1] == '\n' || bytes[at - 1] == '\r';
}

std::size_t MaskLineFinder::find_start(std::string_view bytes) const {
  for (std::size_t at = 0; (at = find_mask_command(bytes, at)) != std::string_view::npos; ++at) {
    if (starts_line(bytes, at)) return at;
  }
  std::size_t at = bytes.size() - std::min(bytes.size(), kMaskCommand.size());
  while (at < bytes.size() &&
         !(kMaskCommand.starts_with(bytes.substr(at)) && starts_line(bytes, at))) {
    ++at;
  }
  return at;
}

std::vector<std::string> values_to_mask(std::string_view mask_line) {
  std::vector<std::string> values;
  const std::string written(mask_line.substr(kMaskCommand.size()));
  // No variable or argument can hold a NUL, so what lies between them is what could be printed.
  for (const auto part : absl::StrSplit(written, '\0', absl::SkipWhitespace())) {
    const auto value = absl::StripAsciiWhitespace(part);
    values.emplace_back(value);
    std::string meant = absl::StrReplaceAll(value, {{"%0D", "\r"}, {"%0A", "\n"}, {"%25", "%"}});
    if (meant != values.back()) values.push_back(std::move(meant));
  }
  return values;
}

MaskLineKeys::MaskLineKeys(std::string_view secret)
    : sealing_key_(crypto_box_PUBLICKEYBYTES, '\0'), opening_key_(crypto_box_SECRETKEYBYTES, '\0') {
  const std::string seed = digest(std::string(kMaskCommand).append(secret));
  crypto_box_seed_keypair(sodium_output(sealing_key_), sodium_output(opening_key_),
                          sodium_input(seed));
}

std::optional<std::string> MaskLineKeys::seal(std::string_view sealing_key, std::string_view line) {
  if (sealing_key.size() != crypto_box_PUBLICKEYBYTES) return std::nullopt;
  std::string sealed(line.size() + crypto_box_SEALBYTES, '\0');
  const int failed = crypto_box_seal(sodium_output(sealed), sodium_input(line), line.size(),
                                     sodium_input(sealing_key));
  return failed != 0 ? std::nullopt : std::optional(std::move(sealed));
}

std::optional<std::string> MaskLineKeys::open(std::string_view sealed) const {
  if (sealed.size() < crypto_box_SEALBYTES) return std::nullopt;
  std::string line(sealed.size() - crypto_box_SEALBYTES, '\0');
  const int failed = crypto_box_seal_open(sodium_output(line), sodium_input(sealed), sealed.size(),
                                          sodium_input(sealing_key_), sodium_input(opening_key_));
  return failed != 0 ? std::nullopt : std::optional(std::move(line));
}

}  // namespace flow
