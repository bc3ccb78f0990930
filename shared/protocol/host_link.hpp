// How an attached flowctl, the host, supplies the daemon with supervisors.
//
// The request that starts or follows its run names the host in the query, and carries one end of a
// new channel: the link. On it the daemon sends kWanted, and the host answers each with kOffer and
// a new supervisor's channel, or with kShortage. The first offer may come unasked.
#pragma once

#include "shared/os/file.hpp"
#include "shared/protocol/home.hpp"
#include "shared/protocol/ids.hpp"

namespace flow {

/// Shows that a host lives, also to a daemon that starts later or sees other pids. It is a lock on
/// one byte of a file that all hosts share: it ends with the process, and no child inherits it.
/// Throws std::system_error.
Fd hold_presence(const Home& home, HostId host);

/// Throws std::system_error where that cannot be told.
bool is_present(const Home& home, HostId host);

HostId new_host_id();

}  // namespace flow
