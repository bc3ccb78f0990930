#include "daemon/engine/flows/source.hpp"

#include "shared/base/json.hpp"

namespace flow {

std::string Source::directory() const {
  return path.substr(0, std::max<std::size_t>(path.rfind('/'), 1));
}

Place Source::place() const { return recorded_place ? *recorded_place : Place::of(directory()); }

bool Source::is_beside(const Source& other) const { return place().is_same_as(other.place()); }

std::string Source::encode() const {
  Json json{{"path", path}};
  if (const auto& at = recorded_place) json["place"] = {at->project, at->checkout, at->subfolder};
  if (!children.empty()) json["children"] = children;
  return dump_json(json);
}

Source Source::decode(const std::string& text) {
  const Json json = Json::parse(text);
  Source source{.path = json.at("path"), .children = json.value("children", decltype(children){})};
  if (const Json& at = member(json, "place"); !at.is_null()) {
    source.recorded_place = {at.at(0), at.at(1), at.at(2)};
  }
  return source;
}

}  // namespace flow
