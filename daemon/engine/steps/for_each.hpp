#pragma once

#include "daemon/engine/steps/step.hpp"

namespace flow {

void begin_for_each(Transaction& tx, const ActiveStep& step);
StepRecord new_item(Transaction& tx, const ActiveStep& step, std::size_t position);
std::int64_t items_at_once(const Step& spec);

}  // namespace flow
