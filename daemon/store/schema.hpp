#pragma once

namespace flow {
class Database;
}

namespace flow::store {

/// Brings the database to this program's schema. Refuses one that is newer, or is not ours.
void migrate(Database& db);

}  // namespace flow::store
