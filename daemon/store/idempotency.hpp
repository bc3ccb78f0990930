#pragma once

#include <optional>
#include <string>

#include "daemon/store/blob.hpp"
#include "shared/base/time.hpp"
#include "shared/protocol/ids.hpp"

// What is remembered so that a repeated request does nothing twice.
namespace flow {

class Database;

struct IdempotencyKey {
  std::string org;
  FlowKey flow{};
  std::string name;
};

struct KeyedRun {
  RunKey run{};
  Blob input_digest;
  WallTime expires{};
  // Of the first request. Schema 1 recorded neither.
  std::optional<Blob> code_digest;    ///< Of its file's definition, or its exact command.
  std::optional<std::string> source;  ///< An encoded Source.
};

}  // namespace flow

namespace flow::store {

std::optional<Blob> find_reply(Database& db, const std::string& request_id);
void insert_reply(Database& db, const std::string& request_id, WallTime now, const Blob& reply);
void forget_reply(Database& db, const std::string& request_id);
/// Takes only a few, so it costs the same however many there are.
void forget_some_replies(Database& db, WallTime before);

std::optional<KeyedRun> find_keyed_run(Database& db, const IdempotencyKey& key);
void put_keyed_run(Database& db, const IdempotencyKey& key, const KeyedRun& run);

/// Gives the keys of one run to another.
void move_idempotency_keys(Database& db, RunKey from, RunKey to);

void forget_idempotency_keys(Database& db, RunKey run);

/// False where the id has been seen since `since`.
bool claim_signal_id(Database& db, const std::string& org, const std::string& id, WallTime now,
                     WallTime since);

}  // namespace flow::store
