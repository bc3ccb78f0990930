#pragma once

#include <cstdint>

#include "shared/protocol/fields.hpp"

// Those who wait for a slot, and pools, as the API shows them.
namespace flow {

struct QueuedView {
  std::string id;  ///< That its run will have.
  std::string flow;
  TextOrNull project;
  std::optional<std::string> key;
  std::int64_t position = 0;  ///< In its line, from 1.
  std::string trigger;
  TextOrNull asked_by;
  bool attached = false;
  std::string limit;  ///< What holds its line back.
  std::optional<WallTime> allowed_at;
  WallTime queued_at{};
  FLOW_FIELDS(id, flow, project, key, position, trigger, asked_by, attached, limit, allowed_at,
              queued_at)
};

struct QueuePage {
  WithJson<std::vector<QueuedView>> requests;
  std::optional<std::int64_t> next;
  FLOW_FIELDS(requests, next)
};

/// A step that holds a place in a pool, or waits for one.
struct PlaceView {
  std::string run_id;
  std::string flow;
  std::string step;
  WallTime since{};
  FLOW_FIELDS(run_id, flow, step, since)
};

struct PoolView {
  std::string name;
  std::int64_t size = 0;
  std::int64_t in_use = 0;
  std::int64_t waiting = 0;
  // The first hundred of each, in order of arrival.
  std::vector<PlaceView> holders;
  std::vector<PlaceView> waiters;
  FLOW_FIELDS(name, size, in_use, waiting, holders, waiters)
};

struct PoolList {
  WithJson<std::vector<PoolView>> pools;
  FLOW_FIELDS(pools)
};

}  // namespace flow
