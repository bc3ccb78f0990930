#pragma once

#include <optional>
#include <vector>

#include "daemon/api/services.hpp"
#include "daemon/engine/flows/catalog.hpp"
#include "daemon/engine/runs/dotenv.hpp"
#include "daemon/http/message.hpp"

// The members that requests to run and to apply a flow share. All throw Error.
namespace flow {

/// Room for the largest definition and the largest input, escaped as JSON.
inline constexpr std::size_t kMaxFlowBodyBytes = std::size_t{64} << 20;

/// The body as JSON. One whose input is too large is refused before it is parsed.
Json read_flow_body(const Request& request);

/// `files`, checked here so that the engine's thread need not: the chosen flow, then all that it
/// can start. Empty where there are none. `usual_flow` is chosen where the first file lists
/// several.
std::vector<ParsedFile> read_files(Services& services, const Request& request, const Json& body,
                                   const std::string& usual_flow = "");

/// Gives the caller the values of those files. One that is missing is skipped. Throws Error.
void read_dotenv_files(const DotenvUnread& unread, Caller& caller);

/// Does `work`, and does it again after reading the dotenv files that the engine turns out to lack.
template <typename Work>
auto with_dotenv_files(std::optional<Caller>& caller, Work work) {
  while (true) {
    try {
      return work();
    } catch (const DotenvUnread& unread) {
      read_dotenv_files(unread, caller.value());
    }
  }
}

}  // namespace flow
