#pragma once

#include <map>
#include <string>
#include <vector>

#include "daemon/engine/flows/lookup.hpp"
#include "daemon/engine/flows/source.hpp"
#include "shared/base/error.hpp"
#include "shared/protocol/caller.hpp"

// The engine reads no dotenv file. It says which ones it lacks, and is asked again with their
// values in the Caller.
namespace flow {

class Transaction;

struct DotenvUnread : Error {
  DotenvUnread() : Error(ErrorKind::kInternal, "dotenv_unread", "A dotenv file was not read") {}

  std::map<std::string, std::vector<std::string>> paths;  ///< By their key in Caller::dotenv.
};

/// Throws DotenvUnread unless the caller has the files of the flow and of all that it can start.
void require_dotenv_read(Transaction& tx, const Target& target, const Caller& caller);

/// Gives the caller the values of the flow's own files, over those of a parent's. Throws Error.
void apply_dotenv(Transaction& tx, const Target& target, const Source& source, Caller& caller);

}  // namespace flow
