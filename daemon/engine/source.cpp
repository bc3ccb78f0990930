#include "daemon/engine/source.hpp"

#include <algorithm>

#include "shared/base/json.hpp"

namespace flow {

std::string Source::directory() const {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

std::string Source::encode() const {
  Json json{{"path", path}};
  if (!children.empty()) json["children"] = children;
  return dump_json(json);
}

Source Source::decode(const std::string& text) {
  const Json json = Json::parse(text);
  return {json.at("path"), json.value("children", decltype(children){})};
}

}  // namespace flow
