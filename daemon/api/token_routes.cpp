#include <fmt/format.h>

#include <algorithm>

#include "daemon/api/authentication.hpp"
#include "daemon/api/routes.hpp"
#include "daemon/api/write_once.hpp"
#include "daemon/engine/transaction.hpp"
#include "daemon/store/readers.hpp"
#include "daemon/store/tokens.hpp"
#include "shared/base/bytes.hpp"
#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

TokenView token_view(const TokenRecord& token) {
  return {token.id, token.name, token.org, Scopes::parse(token.scopes).names(), token.created_at};
}

Scopes requested_scopes(const Json& body) {
  const Json names = body.value("scopes", Json::array({"read", "run"}));
  if (!names.is_array() || !std::ranges::all_of(names, &Json::is_string)) {
    throw invalid(R"('scopes' must be a list, such as ["read", "run"])");
  }
  std::string text;
  for (const Json& name : names) text += name.get<std::string>() + ',';
  return Scopes::parse(text);
}

struct CreateToken {
  TokenRecord wanted;

  Json operator()(Transaction& tx) const {
    TokenRecord token = wanted;
    constexpr std::size_t kSecretCharacters = 48;
    if (store::find_token(tx.db, token.org, token.name)) {
      throw conflict(fmt::format(
          "A token is already called '{}': revoke it, or choose another name", token.name));
    }
    const std::string secret = "flow_" + random_id(kSecretCharacters);
    token.digest = {digest(secret)};
    token.created_at = tx.now.wall;
    store::insert_token(tx.db, token);
    TokenView reply = token_view(token);
    tx.log("token_created", reply);
    reply.token = secret;
    return reply;
  }
};

struct RevokeToken {
  std::string org;
  std::string name;

  Json operator()(Transaction& tx) const {
    std::optional<TokenRecord> token = store::find_token(tx.db, org, name);
    // Whoever finds a leaked token has neither its id nor its name.
    if (!token) token = store::find_token_with_digest(tx.db, {digest(name)});
    if (!token) throw not_found("There is no such token: see 'flowctl token list --all'");
    store::delete_token(tx.db, *token);
    TokenView reply = token_view(*token);
    tx.log("token_revoked", reply);
    reply.revoked = true;
    return reply;
  }
};

class TokenRoutes {
 public:
  TokenRoutes(Services& services, Tokens& tokens) : services_(services), tokens_(tokens) {}

  [[nodiscard]] Response create(const Request& request) const {
    constexpr std::size_t kIdCharacters = 12;
    const Json body = request.json_with({"name", "scopes"});
    TokenRecord token{.id = random_id(kIdCharacters), .org = request.org};
    token.name = optional_string(body, "name").value_or(token.id);
    check_plain_name(token.name, "a token");
    token.scopes = requested_scopes(body).text();
    return Response::json(change(request, CreateToken{token}), 201);
  }

  [[nodiscard]] Response revoke(const Request& request) const {
    return Response::json(change(request, RevokeToken{request.org, request.parameter("token")}));
  }

  [[nodiscard]] Response list(const Request& request) const {
    const bool all = request.query_flag("all");
    TokenList reply;
    for (const TokenRecord& token : services_.readers.read(store::list_tokens)) {
      if (all || token.org == request.org) reply.tokens.push_back(token_view(token));
    }
    return Response::json(reply);
  }

 private:
  Json change(const Request& request, const OperationRef<Json>& work) const {
    Json reply = write_once(services_, request, work);
    tokens_.reread();
    return reply;
  }

  Services& services_;
  Tokens& tokens_;
};

}  // namespace

void add_token_routes(Router& router, Services& services, Tokens& tokens) {
  const TokenRoutes routes(services, tokens);
  router.add("POST", "/v1/tokens", Access::kAdmin, std::bind_front(&TokenRoutes::create, routes));
  router.add("GET", "/v1/tokens", Access::kAdmin, std::bind_front(&TokenRoutes::list, routes));
  router.add("DELETE", "/v1/tokens/{token}", Access::kAdmin,
             std::bind_front(&TokenRoutes::revoke, routes));
}

}  // namespace flow
