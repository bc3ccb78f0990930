#include "shared/base/shell_quote.hpp"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cctype>

namespace flow {

std::string shell_quote(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-.,:/@%+=").contains(static_cast<char>(c));
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return '\'' + absl::StrReplaceAll(std::string(word), {{"'", "'\\''"}}) + '\'';
}

}  // namespace flow
