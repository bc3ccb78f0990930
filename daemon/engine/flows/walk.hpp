#pragma once

#include <functional>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/source.hpp"

namespace flow {

class Transaction;

using FlowVisitor = std::function<void(const Source&, const Flow&)>;

/// Visits, once each, the flows that the target's steps can start at any depth, as far as they are
/// stored now.
void for_each_flow_below(Transaction& tx, const Target& target, const FlowVisitor& visit);
/// The same for one of its steps.
void for_each_flow_below(Transaction& tx, const Target& target, const Step& step,
                         const FlowVisitor& visit);

}  // namespace flow
