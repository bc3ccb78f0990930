#pragma once

#include <cstdint>
#include <vector>

#include "shared/flow/read/draft.hpp"

namespace flow {

/// May `reader` read the output of `writer`?
struct OrderQuestion {
  enum class Answer : std::uint8_t {
    kEarlier,    ///< The writer can have ended, on this turn of a loop or an earlier one.
    kLater,      ///< It never has.
    kUnordered,  ///< They are in one group, and no `needs` makes the reader wait.
  };

  const Step* reader = nullptr;
  const Step* writer = nullptr;
  Answer answer = Answer::kEarlier;
};

/// Answers them together, which bounds the cost. Where the answer is kUnordered, `reader` and
/// `writer` become the two steps of the same group that hold them.
void answer_order_questions(const FlowDraft& draft, std::vector<OrderQuestion>& questions);

}  // namespace flow
