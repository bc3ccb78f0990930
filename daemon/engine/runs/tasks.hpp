#pragma once

#include "daemon/store/backlog.hpp"

namespace flow {

class Transaction;

void do_task(Transaction& tx, const Task& task);

/// One slice of a top run's own work: its backlog, and then its timers that are due.
void take_slice(Transaction& tx, RunKey root);

}  // namespace flow
