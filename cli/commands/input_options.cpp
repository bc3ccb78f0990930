#include "cli/commands/input_options.hpp"

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {
namespace {

Json input_texts(const Arguments& arguments) {
  Json texts = Json::object();
  for (const std::string& pair : arguments.all("--set")) {
    const std::size_t equals = require_utf8("-i", pair).find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw invalid("-i takes KEY=VALUE, not '" + pair + "'");
    }
    texts[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return texts;
}

}  // namespace

Json input_members(const Arguments& arguments) {
  Json members = Json::object();
  if (arguments.has("--input")) {
    members["input"] = arguments.json("--input");
    if (!members["input"].is_object())
      throw invalid(R"(--input takes an object: {"key": "value"})");
  }
  if (arguments.has("--set")) members["input_text"] = input_texts(arguments);
  return members;
}

}  // namespace flow
