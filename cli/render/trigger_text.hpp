#pragma once

#include <string>

#include "shared/protocol/triggers.hpp"

namespace flow {

/// What fires it, such as "cron 30 2 * * * Europe/Riga" or "event order.paid".
std::string trigger_cause(const TriggerView& trigger);

/// Printable lines about a trigger that was just made or changed. They hold a hook's secret, which
/// no later reply does.
std::string announce_trigger(const TriggerView& trigger);

}  // namespace flow
