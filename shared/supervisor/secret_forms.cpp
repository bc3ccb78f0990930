#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <span>

#include "shared/base/bytes.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/supervisor/masker.hpp"

namespace flow {
namespace {

/// A shorter line of a secret, such as a closing brace, would mask much that is no secret.
constexpr std::size_t kShortestSecretLine = 8;
/// Fewer characters would turn up by chance in other base64, and in plain words.
constexpr std::size_t kShortestBase64Form = 6;
/// A longer secret gets only the first dialect of each list below, as every form costs memory.
constexpr std::size_t kLongestSecretInAllDialects = 4096;

/// The punctuation that URL encoders leave as it is.
constexpr std::array<std::string_view, 9> kUrlDialects{
    "-._~",                  // RFC 3986
    "-._~/",                 // Python
    "-._~!*'()",             // JavaScript's encodeURIComponent
    "-._~!*'();/?:@&=+$,#",  // and its encodeURI
    "-._~$&+=:@",            // A part of a path, in Go
    "-._~$&+=,;",            // A password in a URL, in Go
    "-._*",                  // HTML forms, Java
    "-._!*()",               // .NET
    "-._",                   // PHP
};

/// The punctuation that JSON encoders escape without need.
constexpr std::array<std::string_view, 5> kJsonDialects{
    "",
    "/",         // PHP
    "<>&",       // Go
    "<>&='",     // Gson
    "<>&'+`\"",  // .NET
};

constexpr std::array<std::string_view, 2> kHexAlphabets{"0123456789ABCDEF", "0123456789abcdef"};

std::string_view without_outer_space(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

void append_hex_byte(std::string& out, char byte, std::string_view digits) {
  out += digits[static_cast<unsigned char>(byte) / 16];
  out += digits[static_cast<unsigned char>(byte) % 16];
}

std::string url_encoded(std::string_view text, std::string_view kept, std::string_view digits,
                        bool space_as_plus) {
  std::string out;
  for (const char byte : text) {
    if (absl::ascii_isalnum(byte) || kept.contains(byte)) {
      out += byte;
    } else if (byte == ' ' && space_as_plus) {
      out += '+';
    } else {
      append_hex_byte(out += '%', byte, digits);
    }
  }
  return out;
}

/// `json` is the inside of a JSON string.
std::string in_json_dialect(std::string_view json, std::string_view escaped,
                            std::string_view digits) {
  std::string out;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const bool is_escape = json[at] == '\\';
    const char byte = json[at += is_escape ? 1 : 0];
    if (is_escape && byte == 'u') {
      out += "\\u";
      for (const char digit : json.substr(at + 1, 4)) out += digits[kHexAlphabets[1].find(digit)];
      at += 4;
    } else if (!escaped.contains(byte)) {
      out.append(is_escape ? 1 : 0, '\\') += byte;
    } else if (byte == '/') {
      out += "\\/";
    } else {
      append_hex_byte(out += "\\u00", byte, digits);
    }
  }
  return out;
}

class SecretForms {
 public:
  explicit SecretForms(std::string_view secret) : secret_(secret) {}

  std::vector<std::string> list() && {
    add(std::string(secret_));
    add_lines();
    for (const std::size_t offset : {0, 1, 2}) add_base64(offset);
    const auto is_never_escaped = [](char byte) {
      return absl::ascii_isalnum(byte) || byte == '-' || byte == '.' || byte == '_';
    };
    if (!std::ranges::all_of(secret_, is_never_escaped)) {
      add_url_encoded();
      add_json_escaped();
    }
    std::ranges::sort(forms_);
    forms_.erase(std::unique(forms_.begin(), forms_.end()), forms_.end());
    return std::move(forms_);
  }

 private:
  void add(std::string form, std::size_t shortest = 1) {
    if (form.size() >= shortest) forms_.push_back(std::move(form));
  }

  void add_lines() {
    for (std::string_view rest = secret_; !rest.empty();) {
      add(std::string(without_outer_space(take_until(rest, '\n'))), kShortestSecretLine);
    }
  }

  /// For a secret that starts `offset` bytes into a group of three. A character at either end
  /// also has bits of its neighbour, so it is known only where the data or its line ends there.
  void add_base64(std::size_t offset) {
    const std::string data = std::string(offset, '\0').append(secret_);
    const std::size_t first = (offset * 8 + 5) / 6;
    const std::string last = to_base64(data);
    for (const std::string& encoded :
         {last.substr(0, data.size() * 8 / 6), last.substr(0, last.find('=')), last,
          to_base64(data + '\n')}) {
      std::string form = encoded.substr(std::min(first, encoded.size()));
      if (std::min(form.find('='), form.size()) < kShortestBase64Form) continue;
      add(form);
      std::ranges::replace(form, '+', '-');
      std::ranges::replace(form, '/', '_');
      add(std::move(form));
    }
  }

  void add_url_encoded() {
    const bool has_space = secret_.contains(' ');
    for (const std::string_view kept : affordable(kUrlDialects)) {
      for (const std::string_view digits : kHexAlphabets) {
        add(url_encoded(secret_, kept, digits, false));
        if (has_space) add(url_encoded(secret_, kept, digits, true));
      }
    }
  }

  void add_json_escaped() {
    for (const bool ascii_only : {false, true}) {
      const std::string quoted =
          Json(secret_).dump(-1, ' ', ascii_only, Json::error_handler_t::replace);
      const std::string_view json = std::string_view(quoted).substr(1, quoted.size() - 2);
      for (const std::string_view escaped : affordable(kJsonDialects)) {
        for (const std::string_view digits : kHexAlphabets) {
          add(in_json_dialect(json, escaped, digits));
        }
      }
    }
  }

  [[nodiscard]] std::span<const std::string_view> affordable(
      std::span<const std::string_view> dialects) const {
    return secret_.size() > kLongestSecretInAllDialects ? dialects.first(1) : dialects;
  }

  std::string_view secret_;
  std::vector<std::string> forms_;
};

}  // namespace

std::vector<std::string> secret_forms(std::string_view secret) {
  return SecretForms(without_outer_space(secret)).list();
}

}  // namespace flow
