#pragma once

namespace flow {
class Database;
}

namespace flow::store {

/// For an empty file that nothing will trust before this returns.
void create_schema(Database& db);

/// Brings the database to this program's schema. Refuses one that is newer, or is not ours.
void migrate(Database& db);

}  // namespace flow::store
