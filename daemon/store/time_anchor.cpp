#include "daemon/store/time_anchor.hpp"

#include "daemon/store/database.hpp"

namespace flow::store {

std::optional<TimeAnchor> find_anchor(Database& db) {
  std::optional<TimeAnchor> anchor;
  db.each("SELECT boot_id, boot, epoch, latest FROM time_anchor", [&](Query& row) {
    anchor = TimeAnchor{row.read<std::string>(), row.read<Instant>(), row.read<Instant>(),
                        row.read<Instant>()};
  });
  return anchor;
}

void put_anchor(Database& db, const TimeAnchor& anchor) {
  db.execute("REPLACE INTO time_anchor VALUES (1, ?, ?, ?, ?)", anchor.boot_id, anchor.boot,
             anchor.epoch, anchor.latest);
}

}  // namespace flow::store
