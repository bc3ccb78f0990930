#include "daemon/engine/runs/run_context.hpp"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "daemon/engine/runs/value_cache.hpp"
#include "daemon/store/vault.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

/// Masks each key and value by itself: in JSON text, escapes would hide a secret.
JsonText mask_json(const JsonText& value, Masker& masker) {
  if (!value.text().contains('\\') && masker.mask(value.text()) == value.text()) return value;
  if (!value.is_structured()) {
    const std::string text = value.as_text();
    std::string masked = masker.mask(text);
    return masked == text ? value : JsonText(Json(std::move(masked)));
  }
  if (value.is_array()) {
    std::vector<JsonText> elements = value.elements();
    for (JsonText& element : elements) element = mask_json(element, masker);
    return JsonText::list(elements);
  }
  JsonText::Members members;
  for (const auto& [key, inner] : value.members())
    members[masker.mask(key)] = mask_json(inner, masker);
  return JsonText::object(members);
}

void collect_texts(const Json& value, std::vector<std::string>& texts) {
  if (value.is_structured()) {
    for (const Json& inner : value) collect_texts(inner, texts);
  } else if (std::string text = json_as_text(value); !text.empty()) {
    // A NUL ends a stored secret, so each stretch between two is masked by itself.
    for (const auto part : absl::StrSplit(text, '\0', absl::SkipEmpty())) texts.emplace_back(part);
  }
}

}  // namespace

void RunContext::set_secrets(std::vector<Secret> secrets) {
  secrets_ = std::move(secrets);
  if (!secrets_.empty()) masker_.emplace(secret_values());
}

bool RunContext::also_mask(const std::vector<std::string>& values) {
  std::vector<Secret> secrets = secrets_;
  for (const std::string& value : values) {
    if (!std::ranges::contains(secrets, value, &Secret::value)) secrets.push_back({"", value});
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

bool RunContext::shows_as_it_is(const JsonText& value) const {
  if (!masker_) return true;
  Masker masker = *masker_;
  return mask_json(value, masker) == value;
}

GuardedJson RunContext::guard(const Vault& vault, const JsonText& value) const {
  if (value.is_null()) return {};
  std::string real(value.text());
  if (!masker_) return {std::move(real)};
  Masker masker = *masker_;
  const JsonText masked = mask_json(value, masker);
  if (masked == value) return {std::move(real)};
  // The secrets in it go with it, for another run that is handed the value but not the secret.
  for (const Secret& secret : secrets_) {
    Masker alone({secret.value});
    if (mask_json(value, alone) != value) real += '\0' + secret.value;
  }
  return {std::string(masked.text()), vault.seal(real)};
}

// A secret is a variable, so it holds no NUL, and its name no '='.
RunEnvironment RunContext::seal(const Vault& vault) const {
  std::string entries;
  for (const Secret& secret : secrets_) entries += secret.name + '=' + secret.value + '\0';
  return {vault.seal(caller.encode()), vault.seal(entries)};
}

RunContext RunContext::load(Database& db, const Vault& vault, ValueCache& values, RunKey run) {
  const RunData data = store::get_small_run_data(db, run);
  const RunEnvironment environment = store::get_run_environment(db, run);
  RunContext context;
  context.source = Source::decode(data.source);
  context.options = open_options(vault, data);
  context.caller = Caller::decode(vault.open(environment.caller));
  context.input =
      data.input_digest ? values.input(db, *data.input_digest) : reveal_text(vault, data.input);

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

GuardedJson guard(const Vault& vault, const JsonText& value,
                  const std::vector<std::string>& secrets) {
  RunContext context;
  context.also_mask(secrets);
  return context.guard(vault, value);
}

std::vector<std::string> secret_inputs(const DeclaredInputs& inputs, const JsonText& input) {
  std::vector<std::string> texts;
  if (!inputs) return texts;
  for (const auto& [name, declared] : *inputs) {
    if (declared.secret) collect_texts(input.member(name).value_or(JsonText()).parse(), texts);
  }
  return texts;
}

Json reveal(const Vault& vault, const GuardedJson& value) {
  return reveal_text(vault, value).parse();
}

JsonText reveal_text(const Vault& vault, GuardedJson value) {
  if (value.sealed.bytes.empty()) return JsonText::stored(std::move(value.shown));
  const std::string clear = vault.open(value.sealed);
  return JsonText::stored(clear.substr(0, clear.find('\0')));
}

std::vector<std::string> secrets_in(const Vault& vault, const GuardedJson& value) {
  if (value.sealed.bytes.empty()) return {};
  std::vector<std::string> parts = absl::StrSplit(vault.open(value.sealed), '\0');
  parts.erase(parts.begin());
  return parts;
}

Json shown(const GuardedJson& value) { return JsonText::stored(value.shown).parse(); }

Blob seal_options(const Vault& vault, const RunOptions& options) {
  return options == RunOptions() ? Blob() : vault.seal(options.encode());
}

RunOptions open_options(const Vault& vault, const RunData& data) {
  return data.options.bytes.empty() ? RunOptions() : RunOptions::decode(vault.open(data.options));
}

}  // namespace flow
