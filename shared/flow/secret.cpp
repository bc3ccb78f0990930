#include "shared/flow/secret.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "shared/base/error.hpp"
#include "shared/flow/syntax/encoding.hpp"

namespace flow {

bool is_secret_name(std::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(static_cast<unsigned char>(name.front())) &&
         std::ranges::all_of(name, is_variable_letter);
}

void check_secret(std::string_view name, std::string_view value) {
  if (!is_secret_name(name)) {
    throw invalid(fmt::format(
        "'{}' cannot name a secret, which is a variable: use letters, digits and '_'", name));
  }
  if (value.size() > kMaxSecretBytes || value.contains('\0')) {
    throw invalid("A secret is text of at most 64 KiB, with no NUL: encode binary data as base64");
  }
}

}  // namespace flow
