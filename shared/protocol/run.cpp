#include "shared/protocol/run.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 14> kStatusNames{
    "UNKNOWN",          "QUEUED",    "PENDING", "RUNNING", "RETRYING",  "SLEEPING",   "PAUSED",
    "WAITING_APPROVAL", "SUCCEEDED", "FAILED",  "SKIPPED", "CANCELLED", "SUPERSEDED", "REFUSED"};

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(std::to_underlying(status)); }

void read_name(std::string_view name, Status& status) {
  const auto* found = std::ranges::find(kStatusNames, name);
  status = found == kStatusNames.end() ? Status::kUnknown
                                       : static_cast<Status>(found - kStatusNames.begin());
}

}  // namespace flow
