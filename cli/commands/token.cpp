#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/framework/context.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/admin.hpp"

namespace flow {
namespace {

std::string token_scopes_text(const TokenView& token) {
  return fmt::format("{}", fmt::join(token.scopes, ","));
}

int create_token(Context& context, const Arguments& arguments) {
  Json body = Json::object();
  if (arguments.has("--name")) body["name"] = arguments.text("--name");
  if (arguments.has("--scope")) body["scopes"] = arguments.all("--scope");
  const WithJson<TokenView> token = context.send("POST", "/v1/tokens", body);
  context.result(token, token.token.or_empty());
  if (context.json()) return 0;
  context.note(fmt::format("Made token {} for the organization {}, with {}. It is shown only once.",
                           token.name, token.org, token_scopes_text(token)));
  return 0;
}

Table tokens_table(const std::vector<TokenView>& tokens) {
  Table table({"ID", "NAME", "ORG", "SCOPES", "CREATED"});
  for (const TokenView& token : tokens) {
    table.add({token.id, token.name, token.org, token_scopes_text(token),
               relative_time(token.created_at)});
  }
  return table;
}

int list_tokens(Context& context, const Arguments& arguments) {
  const auto list =
      context.get(arguments.has("--all") ? "/v1/tokens?all=true" : "/v1/tokens").as<TokenList>();
  context.print_list(list.tokens, tokens_table, "No tokens yet. 'flowctl token create' makes one.");
  return 0;
}

int revoke_token(Context& context, const Arguments& arguments) {
  const WithJson<TokenView> token =
      context.send("DELETE", "/v1/tokens/" + url_escape(arguments.text("TOKEN")));
  context.result(token, "Revoked token " + token.name);
  return 0;
}

Command token_create_command() {
  return {
      .name = "create",
      .summary = "Make a token for the organization, and print it once",
      .details =
          "The scopes are read, run (start applied flows, send events, cancel), signal, approve "
          "and admin. An admin token acts for every organization and can store flows, so it can "
          "run any code as the daemon's user.",
      .options = {{"--name", "NAME", "A name to show in lists and approvals (default: its id)"},
                  {.name = "--scope",
                   .value = "SCOPES",
                   .help = "What it may do, separated by commas (default: read,run)",
                   .repeatable = true}},
      .examples = {{"flowctl token create --org web --name ci", "For a CI job that starts runs"},
                   {"flowctl token create --scope read --name prometheus", "For /metrics"}},
      .handler = create_token};
}

}  // namespace

Command token_command() {
  return {.name = "token",
          .summary = "Manage the tokens that callers on TCP need",
          .subcommands = {token_create_command(),
                          {.name = "list",
                           .summary = "List the organization's tokens",
                           .options = {{"--all", "", "Those of every organization"}},
                           .handler = list_tokens},
                          {.name = "revoke",
                           .summary = "Delete a token, with effect from the next request",
                           .positionals = {{"TOKEN", "A token's id or name, or the token itself"}},
                           .handler = revoke_token}}};
}

}  // namespace flow
