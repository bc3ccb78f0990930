#include "daemon/api/tokens.hpp"

#include "daemon/store/readers.hpp"
#include "daemon/store/tokens.hpp"
#include "shared/base/bytes.hpp"

namespace flow {

std::optional<Identity> Tokens::identify(std::string_view token) {
  const std::string wanted = digest(token);
  const std::scoped_lock lock(mutex_);
  if (!known_) known_ = load();
  const auto found = known_->find(wanted);
  return found != known_->end() ? std::optional(found->second) : std::nullopt;
}

void Tokens::reread() {
  const std::scoped_lock lock(mutex_);
  known_.reset();
}

Tokens::ByDigest Tokens::load() const {
  ByDigest tokens;
  for (const TokenRecord& token : readers_.read(store::list_tokens)) {
    tokens[token.digest.bytes] = {Scopes::parse(token.scopes), token.org, token.name};
  }
  return tokens;
}

}  // namespace flow
