#pragma once

#include <string>
#include <vector>

namespace flow {
class Database;
}

namespace flow::store {

/// Those with a flow, a trigger or a run, in order. The cost does not grow with history.
std::vector<std::string> list_orgs(Database& db);

}  // namespace flow::store
