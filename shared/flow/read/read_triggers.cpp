#include <fmt/format.h>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/read/fields.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/flow/trigger.hpp"

namespace flow {
namespace {

/// It reaches the run as it stands, so it can be held to the flow's inputs now.
Json read_fixed_input(const Field& field) {
  const auto& declared = field.draft().flow.inputs;
  Json input = to_data(field.node());
  field.node().for_each_member([&](const SyntaxNode& key, const SyntaxNode& value) {
    if (holds_reference(value.text)) {
      field.draft().source.report(value,
                                  "${{ }} does not work in a trigger's input; the payload's "
                                  "keys already reach the run as its input");
    }
    if (!declared || value.is_null()) return;
    const std::string subject = fmt::format("the input '{}'", excerpt(key.text));
    const auto found = declared->find(key.text);
    if (found == declared->end()) {
      field.draft().source.report(key, fmt::format("{} is not declared; {}", subject,
                                                   suggest_among(key.text, *declared, "inputs")));
    } else if (found->second.secret) {
      field.draft().source.report(key,
                                  subject +
                                      " is secret, and flows are stored unencrypted; keep the "
                                      "value with flowctl secret set, and list it in 'secrets'");
    } else {
      input[key.text] = *read_input_value(field.with(value, key.text), found->second, subject);
    }
  });
  return input;
}

Json trigger_member(const Field& trigger, std::string_view key) {
  const SyntaxNode& node = trigger[key].node();
  if (key == "input") return read_fixed_input(trigger[key]);
  return node.is_unquoted() && key != "match" ? Json(node.text) : to_data(node);
}

/// Unnamed triggers are numbered within their kind, so that adding a schedule renames no hook.
class TriggerList {
 public:
  void add(const Field& field) {
    if (!field.filled()) field.report_not("a trigger, such as {cron: '@daily'}");
    if (!field.mapping(kTriggerKeys)) return;
    Json trigger = Json::object();
    for (const std::string_view key : kTriggerKeys) {
      if (field[key]) trigger[std::string(key)] = trigger_member(field, key);
    }
    if (trigger.size() * 2 < field.node().children.size()) return;  // A misspelt key is reported.
    const auto spec = parse(field, trigger);
    if (!spec) return;
    std::string name = spec->name;
    if (name.empty()) {
      name = fmt::format("{}{}", trigger_kind_name(spec->kind), ++unnamed_[spec->kind]);
      // After an edit, nothing would tell whose URL and secret are to stay.
      if (field["webhook"] && !unnamed_schemes_.insert(field["webhook"].node().text).second) {
        field.report("two hooks of this scheme have no name; give this one a 'name'");
      }
    }
    if (!names_.insert(name).second) {
      field.report(fmt::format("two triggers are named '{}'; give this one another name", name));
    }
    trigger["name"] = name;
    triggers_.push_back(std::move(trigger));
  }

  Data finish() {
    return triggers_.empty() ? nullptr : std::make_shared<const Json>(std::move(triggers_));
  }

 private:
  static std::optional<TriggerSpec> parse(const Field& field, const Json& trigger) {
    constexpr std::size_t kLongestMessage = 500;
    try {
      return parse_trigger(trigger);
    } catch (const Error& error) {
      const std::string key = error.details().value("key", "");
      (field[key] ? field[key] : field).report(excerpt(error.what(), kLongestMessage));
      return std::nullopt;
    }
  }

  Json triggers_ = Json::array();
  std::set<std::string> names_;
  std::set<std::string> unnamed_schemes_;
  std::map<TriggerKind, std::size_t> unnamed_;
};

}  // namespace

Data read_triggers(const Field& field) {
  TriggerList triggers;
  for (const Field& item : field.list()) triggers.add(item);
  return triggers.finish();
}

}  // namespace flow
