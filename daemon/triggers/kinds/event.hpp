#pragma once

#include <string>
#include <vector>

#include "daemon/triggers/receipt.hpp"

namespace flow {

/// From the body of the events route. Throws Error.
Inbound parse_event(const std::string& org, Json body);

/// Whether any trigger would fire for it.
bool event_is_wanted(Database& db, const Inbound& event);

Receipt receive_event(Transaction& tx, const Inbound& event);

/// As a MessageOffer does. With no subscriber, it gives one delivery that says so.
std::vector<Firing> offer_event(Transaction& tx, const std::string& org, const Cause& cause,
                                const Json& payload, const Json& started);

}  // namespace flow
