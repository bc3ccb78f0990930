#include "cli/render/drain_text.hpp"

#include "cli/render/describe.hpp"

namespace flow {

std::string drain_text(const DrainView& drain) {
  const std::string all =
      drain.org.empty() ? "Every flow" : "Every flow of the organization " + drain.org;
  return (drain.flow.empty() ? all : drain.flow) + " is drained since " + exact_time(drain.since) +
         (drain.reason.empty() ? "" : ": " + drain.reason);
}

}  // namespace flow
