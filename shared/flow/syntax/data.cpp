#include "shared/flow/syntax/data.hpp"

#include <cmath>

#include "shared/base/json.hpp"
#include "shared/base/split.hpp"

namespace flow {
namespace {

Json unquoted_to_data(const SyntaxNode& node) {
  if (const auto flag = parse_boolean(node.text)) return *flag;
  Json number = parse_number(node.text);
  if (node.kind == SyntaxNode::Kind::kLiteral)
    return number.is_null() ? Json::parse(node.text) : number;
  return !number.is_null() && number.dump() == node.text ? number : Json(node.text);
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  if (text == "true" || text == "True" || text == "TRUE") return true;
  if (text == "false" || text == "False" || text == "FALSE") return false;
  return std::nullopt;
}

Json parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  if (const auto whole = parse_all_as<std::int64_t>(text)) return *whole;
  if (const auto large = parse_all_as<std::uint64_t>(text)) return *large;
  const auto real = parse_all_as<double>(text);
  return real && std::isfinite(*real) ? Json(*real) : Json();
}

void narrow_whole_number(Json& value) {
  constexpr double kLargestExact = 9'007'199'254'740'992.0;
  if (!value.is_number_float()) return;
  const double real = value.get<double>();
  if (std::trunc(real) == real && std::abs(real) <= kLargestExact) {
    value = static_cast<std::int64_t>(real);
  }
}

Json to_data(const SyntaxNode& node) {
  if (node.is_null()) return nullptr;
  if (node.is_unquoted()) return unquoted_to_data(node);
  if (node.is_scalar()) return node.text;
  if (node.is_list()) {
    Json list = Json::array();
    for (const SyntaxNode* item : node.children) list.push_back(to_data(*item));
    return list;
  }
  Json object = Json::object();
  node.for_each_member(
      [&](const SyntaxNode& key, const SyntaxNode& value) { object[key.text] = to_data(value); });
  return object;
}

}  // namespace flow
