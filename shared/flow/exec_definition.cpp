#include "shared/flow/exec_definition.hpp"

#include "shared/base/json.hpp"

namespace flow {

Json exec_definition(const Json& options) {
  Json step{{"name", "command"},
            {"run", Json::array({"${{ input.command }}"})},
            {"keep_processes", true},
            {"timeout_seconds", options.value("timeout_seconds", Json(0))}};
  if (options.contains("pool")) step["pool"] = options["pool"];
  return {{"name", std::string(kExecPrefix) + required_string(options, "name")},
          {"inputs", {{"command", {{"type", "array"}, {"required", true}}}}},
          {"sandbox_lifetime_seconds", 0},
          {"max_log_bytes", 0},
          {"retry", options.value("retry", Json{{"attempts", 1}})},
          {"steps", Json::array({step})}};
}

}  // namespace flow
