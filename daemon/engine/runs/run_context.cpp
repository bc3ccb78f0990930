#include "daemon/engine/runs/run_context.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "daemon/store/vault.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Masks each key and value by itself: in JSON text, escapes would hide a secret.
Json mask_json(const Json& value, Masker& masker) {
  if (value.is_structured()) {
    Json masked(value.type());
    for (const auto& member : value.items()) {
      Json& place = value.is_array() ? masked.emplace_back() : masked[masker.mask(member.key())];
      place = mask_json(member.value(), masker);
    }
    return masked;
  }
  const std::string text = json_as_text(value);
  std::string masked = masker.mask(text);
  return masked == text ? value : Json(std::move(masked));
}

std::string real_text(const Vault& vault, const GuardedJson& value) {
  if (value.sealed.bytes.empty()) return value.shown;
  const std::string clear = vault.open(value.sealed);
  return clear.substr(0, clear.find('\0'));
}

void collect_texts(const Json& value, std::vector<std::string>& texts) {
  if (value.is_structured()) {
    for (const Json& inner : value) collect_texts(inner, texts);
  } else if (std::string text = json_as_text(value); !text.empty()) {
    // A NUL ends a stored secret, so each stretch between two is masked by itself.
    for (const auto part : absl::StrSplit(text, '\0', absl::SkipEmpty())) texts.emplace_back(part);
  }
}

Json parse_stored(const std::string& text) { return text.empty() ? Json() : Json::parse(text); }

}  // namespace

void RunContext::set_secrets(std::vector<Secret> secrets) {
  secrets_ = std::move(secrets);
  if (!secrets_.empty()) masker_.emplace(secret_values());
}

bool RunContext::also_mask(const std::vector<std::string>& values) {
  std::vector<Secret> secrets = secrets_;
  for (const std::string& value : values) {
    if (std::ranges::count(secrets, value, &Secret::value) == 0) secrets.push_back({"", value});
  }
  if (secrets.size() == secrets_.size()) return false;
  set_secrets(std::move(secrets));
  return true;
}

std::vector<std::string> RunContext::secret_values() const {
  std::vector<std::string> values;
  values.reserve(secrets_.size());
  for (const Secret& secret : secrets_) values.push_back(secret.value);
  return values;
}

std::string RunContext::mask(std::string text) const {
  return masker_ ? Masker(*masker_).mask(text) : std::move(text);
}

GuardedJson RunContext::guard(const Vault& vault, const Json& value) const {
  if (value.is_null()) return {};
  std::string real = dump_json(value);
  if (!masker_) return {std::move(real)};
  Masker masker = *masker_;
  std::string masked = dump_json(mask_json(value, masker));
  if (masked == real) return {std::move(real)};
  // The secrets in it go with it, for another run that is handed the value but not the secret.
  for (const Secret& secret : secrets_) {
    Masker alone({secret.value});
    if (mask_json(value, alone) != value) real += '\0' + secret.value;
  }
  return {std::move(masked), vault.seal(real)};
}

GuardedJson RunContext::guard_input(const Vault& vault) const {
  return masker_ ? guard(vault, *input) : GuardedJson{*input_json};
}

// A secret is a variable, so it holds no NUL, and its name no '='.
RunEnvironment RunContext::seal(const Vault& vault) const {
  std::string entries;
  for (const Secret& secret : secrets_) entries += secret.name + '=' + secret.value + '\0';
  return {vault.seal(caller.encode()), vault.seal(entries)};
}

RunContext RunContext::load(Database& db, const Vault& vault, RunKey run) {
  const RunData data = store::get_run_data(db, run);
  const RunEnvironment environment = store::get_run_environment(db, run);
  RunContext context;
  context.source = Source::decode(data.source);
  context.caller = Caller::decode(vault.open(environment.caller));
  context.input_json = std::make_shared<const std::string>(real_text(vault, data.input));
  context.input = std::make_shared<const Json>(parse_stored(*context.input_json));
  std::vector<Secret> secrets;
  for (const auto entry :
       absl::StrSplit(vault.open(environment.secrets), '\0', absl::SkipEmpty())) {
    const std::size_t equals = entry.find('=');
    secrets.push_back(
        {std::string(entry.substr(0, equals)), std::string(entry.substr(equals + 1))});
  }
  context.set_secrets(std::move(secrets));
  return context;
}

GuardedJson guard(const Vault& vault, const Json& value, const std::vector<std::string>& secrets) {
  RunContext context;
  context.also_mask(secrets);
  return context.guard(vault, value);
}

std::vector<std::string> secret_inputs(const Flow& flow, const Json& input) {
  std::vector<std::string> texts;
  if (!flow.inputs) return texts;
  for (const auto& [name, declared] : *flow.inputs) {
    if (declared.secret) collect_texts(member(input, name), texts);
  }
  return texts;
}

Json reveal(const Vault& vault, const GuardedJson& value) {
  return parse_stored(real_text(vault, value));
}

std::vector<std::string> secrets_in(const Vault& vault, const GuardedJson& value) {
  if (value.sealed.bytes.empty()) return {};
  std::vector<std::string> parts = absl::StrSplit(vault.open(value.sealed), '\0');
  parts.erase(parts.begin());
  return parts;
}

Json shown(const GuardedJson& value) { return parse_stored(value.shown); }

}  // namespace flow
