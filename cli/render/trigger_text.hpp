#pragma once

#include <string>

#include "shared/base/json_fwd.hpp"

// For triggers in the form that the API gives them.
namespace flow {

/// What fires it, such as "cron 30 2 * * * Europe/Riga" or "event order.paid".
std::string trigger_cause(const Json& trigger);

/// Printable lines about a trigger that was just made or changed. They hold a hook's secret, which
/// no later reply does.
std::string announce_trigger(const Json& trigger);

}  // namespace flow
