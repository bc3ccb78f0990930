#include "shared/protocol/run.hpp"

#include "shared/base/split.hpp"

namespace flow {
namespace {

constexpr std::array<std::string_view, 14> kStatusNames{
    "UNKNOWN",          "QUEUED",    "PENDING", "RUNNING", "RETRYING",  "SLEEPING",   "PAUSED",
    "WAITING_APPROVAL", "SUCCEEDED", "FAILED",  "SKIPPED", "CANCELLED", "SUPERSEDED", "REFUSED"};

}  // namespace

std::string_view name_of(Status status) { return kStatusNames.at(std::to_underlying(status)); }

Status status_named(std::string_view name) {
  return enum_named<Status>(kStatusNames, name).value_or(Status::kUnknown);
}

}  // namespace flow
