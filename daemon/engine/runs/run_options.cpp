#include "daemon/engine/runs/run_options.hpp"

#include "shared/base/json.hpp"

namespace flow {

std::string RunOptions::encode() const {
  if (*this == RunOptions()) return "";
  return dump_json({{"arguments", arguments},
                    {"only", only},
                    {"from", from ? Json(*from) : Json()},
                    {"force", force},
                    {"left_out", left_out}});
}

RunOptions RunOptions::decode(const std::string& text) {
  if (text.empty()) return {};
  const Json json = Json::parse(text);
  return {json.at("arguments"), json.at("only"), optional_string(json, "from"), json.at("force"),
          json.at("left_out")};
}

}  // namespace flow
