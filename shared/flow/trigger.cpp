#include "shared/flow/trigger.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/base/split.hpp"
#include "shared/flow/cron.hpp"
#include "shared/flow/keys.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 4> kTriggerKindNames{"cron", "at", "event", "webhook"};
constexpr std::array<std::string_view, 3> kWebhookSchemeNames{"standard", "github", "sapiom"};

constexpr std::size_t kLongestTriggerWord = 200;

const std::map<std::string_view, std::vector<std::string_view>>& built_in_events() {
  static const std::vector<std::string_view> of_firing{"trigger_id", "kind", "delivery_id",
                                                       "scheduled_at"};
  static const std::map<std::string_view, std::vector<std::string_view>> events{
      {kRunFailedEvent, {"run_id", "parent_id", "step", "error_type"}},
      {kRunSucceededEvent, {"run_id", "parent_id"}},
      {kRunWaitingEvent, {"run_id", "parent_id", "step", "kind", "question", "command"}},
      {kOverdueEvent, {"last_success_at", "expect_success_seconds"}},
      {kTriggerRefusedEvent, of_firing},
      {kTriggerFailedEvent, of_firing},
      {kTriggerMissedEvent, of_firing}};
  return events;
}

Error trigger_error(std::string_view key, const std::string& message) {
  return {ErrorKind::kInvalid, "invalid", message, {{"key", key}}};
}

std::string trigger_text(const Json& value, std::string_view key) {
  if (value.is_string() && !value.get_ref<const std::string&>().empty()) return value;
  throw invalid(fmt::format("'{}' must be a non-empty string", key));
}

void check_trigger_word(std::string_view word, std::string_view what) {
  const auto allowed = [](char c) {
    const bool beyond_ascii = static_cast<unsigned char>(c) >= 0x80;
    return beyond_ascii || absl::ascii_isalnum(c) || std::string_view("._-:/").contains(c);
  };
  if (!word.empty() && word.size() <= kLongestTriggerWord && std::ranges::all_of(word, allowed)) {
    return;
  }
  throw invalid(fmt::format("'{}' is not {}: use 1 to {} letters, digits and . _ - : /",
                            word.substr(0, kLongestTriggerWord), what, kLongestTriggerWord));
}

void read_trigger_name(TriggerSpec& spec, const Json& value) {
  spec.name = trigger_text(value, "name");
  check_trigger_word(spec.name, "a trigger's name");
}

void read_trigger_cron(TriggerSpec& spec, const Json& value) {
  spec.cron = trigger_text(value, "cron");
  parse_cron(spec.cron);
}

void read_trigger_timezone(TriggerSpec& spec, const Json& value) {
  if (spec.kind != TriggerKind::kCron) throw invalid("'timezone' goes with 'cron' only: remove it");
  spec.timezone = trigger_text(value, "timezone");
  check_time_zone(spec.timezone);
}

void read_trigger_catch_up(TriggerSpec& spec, const Json& value) {
  if (spec.kind != TriggerKind::kCron) throw invalid("'catch_up' goes with 'cron' only: remove it");
  constexpr std::array<std::string_view, 3> kNames{"none", "latest", "all"};
  const auto found = enum_named<CatchUp>(kNames, json_as_text(value));
  if (!found) throw invalid("'catch_up' must be all, latest or none");
  spec.catch_up = *found;
}

void read_trigger_at(TriggerSpec& spec, const Json& value) {
  spec.at = parse_time(trigger_text(value, "at"));
}

void read_trigger_event(TriggerSpec& spec, const Json& value) {
  spec.event = trigger_text(value, "event");
  const bool reserved = spec.event.starts_with("flow.") || spec.event.starts_with("sapiom.");
  if (reserved && !built_in_events().contains(spec.event)) {
    throw invalid(fmt::format("Nothing sends '{}'. The built-in events are {}", spec.event,
                              fmt::join(std::views::keys(built_in_events()), ", ")));
  }
  check_event_type(spec.event);
}

void read_trigger_webhook(TriggerSpec& spec, const Json& value) {
  spec.webhook = json_as_text(value);
  if (std::ranges::contains(kWebhookSchemeNames, spec.webhook)) return;
  throw invalid(fmt::format("'{}' is not a signature scheme. 'webhook' must be one of {}",
                            spec.webhook, fmt::join(kWebhookSchemeNames, ", ")));
}

void read_trigger_events(TriggerSpec& spec, const Json& value) {
  if (spec.webhook != "github") {
    throw invalid("'events' goes with 'webhook: github' only. Elsewhere, filter with 'match'");
  }
  if (!value.is_array() || value.empty()) {
    throw invalid("'events' must be a list of GitHub's event names, such as [push]");
  }
  for (const Json& name : value) {
    spec.events.push_back(trigger_text(name, "events"));
    check_trigger_word(spec.events.back(), "a GitHub event");
  }
}

void read_trigger_match(TriggerSpec& spec, const Json& value) {
  if (spec.kind != TriggerKind::kEvent && spec.kind != TriggerKind::kWebhook) {
    throw invalid("'match' goes with 'event' or 'webhook' only, as a schedule has no payload");
  }
  if (!value.is_object()) throw invalid("'match' must map paths to values, as in {ref: main}");
  for (const auto& [path, wanted] : value.items()) {
    const bool alternatives =
        wanted.is_array() && !wanted.empty() && std::ranges::all_of(wanted, &Json::is_primitive);
    if (!path.empty() && (wanted.is_primitive() || alternatives)) continue;
    throw invalid(
        fmt::format("'{}' in 'match' must be a path with a value or a list of values. Reach into "
                    "an object with dots, as in {{repository.name: api}}",
                    path));
  }
  spec.match = std::make_shared<const Json>(value);
}

void read_trigger_input(TriggerSpec& spec, const Json& value) {
  if (!value.is_object()) throw invalid("A trigger's 'input' must be an object");
  spec.input = std::make_shared<const Json>(value);
}

void read_trigger_debounce(TriggerSpec& spec, const Json& value) {
  if (spec.kind != TriggerKind::kEvent && spec.kind != TriggerKind::kWebhook) {
    throw invalid(
        "'debounce_seconds' goes with 'event' or 'webhook' only, as a schedule has no bursts");
  }
  spec.debounce = parse_duration(json_as_text(value));
}

struct TriggerKeyReader {
  std::string_view key;
  void (*read)(TriggerSpec&, const Json&);
};

// In the order of reading: a reader may look at what an earlier one has set.
constexpr std::array<TriggerKeyReader, kTriggerKeys.size()> kTriggerKeyReaders{
    {{"name", read_trigger_name},
     {"cron", read_trigger_cron},
     {"timezone", read_trigger_timezone},
     {"catch_up", read_trigger_catch_up},
     {"at", read_trigger_at},
     {"event", read_trigger_event},
     {"webhook", read_trigger_webhook},
     {"events", read_trigger_events},
     {"match", read_trigger_match},
     {"debounce_seconds", read_trigger_debounce},
     {"input", read_trigger_input}}};

void refuse_unknown_trigger_keys(const Json& trigger) {
  for (const auto& [key, value] : trigger.items()) {
    if (std::ranges::contains(kTriggerKeys, key)) continue;
    throw trigger_error(key, fmt::format("Unknown key '{}' in a trigger. Known keys: {}", key,
                                         fmt::join(kTriggerKeys, ", ")));
  }
}

const Json& payload_value_at(const Json& payload, const std::string& path) {
  static const Json missing;
  const Json* value = &payload;
  for (const auto part : absl::StrSplit(path, '.')) {
    std::size_t index = 0;
    if (value->is_array() && absl::SimpleAtoi(part, &index) && index < value->size()) {
      value = &(*value)[index];
    } else if (const auto member = value->find(std::string(part)); member != value->end()) {
      value = &*member;
    } else {
      return missing;
    }
  }
  return *value;
}

}  // namespace

std::string_view trigger_kind_name(TriggerKind kind) {
  return kTriggerKindNames.at(static_cast<std::size_t>(kind));
}

TriggerKind kind_of_trigger(const Json& trigger) {
  std::vector<std::size_t> given;
  for (std::size_t kind = 0; kind < kTriggerKindNames.size(); ++kind) {
    if (trigger.contains(kTriggerKindNames[kind])) given.push_back(kind);
  }
  if (given.size() == 1) return static_cast<TriggerKind>(given[0]);
  throw trigger_error(given.empty() ? "" : kTriggerKindNames[given[1]],
                      fmt::format("A trigger needs exactly one of {}, and this has {}",
                                  fmt::join(kTriggerKindNames, ", "), given.size()));
}

TriggerSpec parse_trigger(const Json& trigger) {
  if (!trigger.is_object()) {
    throw trigger_error("", "A trigger must be an object, such as {name: nightly, cron: '@daily'}");
  }
  refuse_unknown_trigger_keys(trigger);
  TriggerSpec spec{.kind = kind_of_trigger(trigger)};
  for (const auto& [key, read] : kTriggerKeyReaders) {
    try {
      if (const auto value = trigger.find(key); value != trigger.end()) read(spec, *value);
    } catch (const Error& error) {
      throw trigger_error(key, error.what());
    }
  }
  return spec;
}

void adopt_time_zone(Json& trigger, std::string_view tz) {
  if (!trigger.contains("cron") || trigger.contains("timezone")) return;
  if (const std::string zone = time_zone_of_tz(tz); !zone.empty()) trigger["timezone"] = zone;
}

std::vector<std::string_view> built_in_event_keys(std::string_view type) {
  const auto found = built_in_events().find(type);
  if (found == built_in_events().end()) return {};
  std::vector<std::string_view> keys{"event", "flow", "project", "message"};
  keys.append_range(found->second);
  return keys;
}

void check_event_type(std::string_view type) { check_trigger_word(type, "an event type"); }

bool trigger_matches(const TriggerSpec& trigger, const Json& payload) {
  if (!trigger.match) return true;
  for (const auto& [path, wanted] : trigger.match->items()) {
    const Json& value = payload_value_at(payload, path);
    const auto equal = [&value](const Json& one) {
      if (one.is_null() || value.is_null() || value.is_structured()) return one == value;
      return one == value || json_as_text(one) == json_as_text(value);
    };
    if (!(wanted.is_array() ? std::ranges::any_of(wanted, equal) : equal(wanted))) return false;
  }
  return true;
}

}  // namespace flow
