#pragma once

#include <cstdint>

#include "shared/protocol/fields.hpp"

// The replies of the routes that look after a daemon.
namespace flow {

struct TokenView {
  std::string id;
  std::string name;
  std::string org;
  std::vector<std::string> scopes;
  WallTime created_at{};
  Omittable<std::string> token;  ///< Only when it is new.
  Omittable<bool> revoked;
  FLOW_FIELDS(id, name, org, scopes, created_at, token, revoked)
};

struct TokenList {
  WithJson<std::vector<TokenView>> tokens;
  FLOW_FIELDS(tokens)
};

struct SecretView {
  std::string name;
  WallTime updated_at{};
  FLOW_FIELDS(name, updated_at)
};

struct SecretList {
  WithJson<std::vector<SecretView>> secrets;
  FLOW_FIELDS(secrets)
};

struct DaemonView {
  std::int64_t pid = 0;
  std::string version;
  std::string home;
  WallTime started_at{};
  bool on_demand = false;
  std::vector<std::string> listen;
  std::int64_t workers = 0;
  std::int64_t runs_in_flight = 0;
  std::int64_t disk_bytes = 0;
  FLOW_FIELDS(pid, version, home, started_at, on_demand, listen, workers, runs_in_flight,
              disk_bytes)
};

struct StopReply {
  bool stopping = false;
  bool restarts_itself = false;
  FLOW_FIELDS(stopping, restarts_itself)
};

struct PruneReply {
  std::int64_t runs = 0;
  std::int64_t deliveries = 0;
  std::int64_t kept_for_keys = 0;
  std::int64_t kept_for_flows = 0;
  FLOW_FIELDS(runs, deliveries, kept_for_keys, kept_for_flows)
};

struct BackupReply {
  std::string path;
  std::uint64_t bytes = 0;
  std::size_t missing_logs = 0;
  FLOW_FIELDS(path, bytes, missing_logs)
};

struct DashboardLink {
  std::string url;
  std::string launch_url;
  WallTime expires_at{};
  FLOW_FIELDS(url, launch_url, expires_at)
};

}  // namespace flow
