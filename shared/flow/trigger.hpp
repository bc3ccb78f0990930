#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "shared/base/time.hpp"
#include "shared/flow/definition.hpp"

namespace flow {

inline constexpr std::string_view kRunFailedEvent = "flow.run.failed";
inline constexpr std::string_view kRunSucceededEvent = "flow.run.succeeded";
inline constexpr std::string_view kTriggerRefusedEvent = "flow.trigger.refused";
inline constexpr std::string_view kTriggerFailedEvent = "flow.trigger.failed";
inline constexpr std::string_view kTriggerMissedEvent = "flow.trigger.missed";
inline constexpr std::string_view kRunWaitingEvent = "flow.run.waiting";
inline constexpr std::string_view kOverdueEvent = "flow.overdue";

/// The keys of a built-in event's payload; none for any other type.
std::vector<std::string_view> built_in_event_keys(std::string_view type);

enum class TriggerKind : std::uint8_t { kCron, kAt, kEvent, kWebhook };

/// The key that makes a trigger of this kind: "cron", "at", "event" or "webhook".
std::string_view trigger_kind_name(TriggerKind kind);

/// Which of a schedule's slots still run when their time has passed.
enum class CatchUp : std::uint8_t { kNone, kLatest, kAll };

struct TriggerSpec {
  std::string name;  ///< Empty where it was left out.
  TriggerKind kind = TriggerKind::kCron;

  std::string cron;
  std::string timezone;  ///< Empty means the machine's.
  CatchUp catch_up = CatchUp::kNone;
  WallTime at{};
  std::string event;
  std::string webhook;              ///< The signature scheme.
  std::vector<std::string> events;  ///< Of a GitHub hook; empty means all.

  Data match;  ///< An object: dotted paths, each with a scalar or a list of alternatives.
  Data input;  ///< An object.
  Duration debounce{};
};

/// Checks an object with the keys in kTriggerKeys. Throws an Error (400) whose details hold `key`:
/// the offending key, or "" where the fault is in the trigger as a whole.
TriggerSpec parse_trigger(const Json& trigger);

/// The first of those checks alone.
TriggerKind kind_of_trigger(const Json& trigger);

/// Gives a cron trigger with no `timezone` the one that `tz`, the caller's TZ, names, if any. The
/// daemon keeps no caller's variables, and would otherwise disagree with `date` and `flowctl cron`.
/// Throws an Error where such a trigger cannot follow `tz` exactly.
void adopt_time_zone(Json& trigger, std::string_view tz);

/// Throws an Error unless this has the form of an event's type.
void check_event_type(std::string_view type);

/// Whether the payload has every value that `match` asks for. Scalars are compared as text, so 7
/// matches "7", and a missing path is null.
bool trigger_matches(const TriggerSpec& trigger, const Json& payload);

}  // namespace flow
