#include "daemon/store/timeline.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

std::optional<TimelineAnchor> find_anchor(Database& db) {
  std::optional<TimelineAnchor> anchor;
  db.each("SELECT boot_id, boot, epoch, latest FROM timeline", [&](Query& row) {
    anchor = TimelineAnchor{row.read<std::string>(), row.read<Instant>(), row.read<Instant>(),
                            row.read<Instant>()};
  });
  return anchor;
}

void put_anchor(Database& db, const TimelineAnchor& anchor) {
  db.execute("REPLACE INTO timeline VALUES (1, ?, ?, ?, ?)", anchor.boot_id, anchor.boot,
             anchor.epoch, anchor.latest);
}

}  // namespace flow::store
