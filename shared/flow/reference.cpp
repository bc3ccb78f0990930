#include "shared/flow/reference.hpp"

#include <fmt/format.h>

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/flow/limits.hpp"
#include "shared/flow/syntax/data.hpp"
#include "shared/flow/syntax/encoding.hpp"
#include "shared/flow/template.hpp"

namespace flow {
namespace {

const Json* member_or_element(const Json& value, const std::string& key) {
  if (value.is_object()) {
    const auto member = value.find(key);
    return member != value.end() ? &*member : nullptr;
  }
  const Json index = parse_number(key);
  if (!value.is_array() || !index.is_number_integer()) return nullptr;
  return index.get<std::size_t>() < value.size() ? &value[index.get<std::size_t>()] : nullptr;
}

/// What is there instead. It names keys and never values, which may hold secrets.
std::string describe_contents(const Json& value) {
  constexpr std::size_t kLongestKeyList = 200;
  if (value.is_array()) return fmt::format("a list of {} item(s)", value.size());
  if (value.is_null()) return "null";
  if (!value.is_object()) return fmt::format("a {}", value.type_name());
  std::string keys;
  for (auto member = value.begin(); member != value.end() && keys.size() <= kLongestKeyList;
       ++member) {
    keys.append(keys.empty() ? "" : ", ").append(member.key());
  }
  return value.empty() ? "an empty object"
                       : "an object with the keys " + excerpt(keys, kLongestKeyList);
}

Error missing_reference(const Reference& reference, std::string_view reason) {
  return {ErrorKind::kInvalid, "missing_reference",
          fmt::format("{} refers to nothing: {}", excerpt(reference.written), reason)};
}

class ReferenceRenderer {
 public:
  explicit ReferenceRenderer(Scope& scope) : scope_(scope) {}

  std::string text(std::string_view rest) {
    std::string rendered;
    while (const auto reference = find_reference(rest)) {
      rendered += rest.substr(0, static_cast<std::size_t>(reference->written.data() - rest.data()));
      rendered += json_as_text(value_of(*reference));
      rest = text_after(*reference, rest);
    }
    return rendered.append(rest);
  }

  Json data(const Json& value) {
    if (value.is_string()) {
      const auto& written = value.get_ref<const std::string&>();
      const auto reference = find_reference(written);
      if (!reference) return value;
      return reference->written.size() == written.size() ? value_of(*reference)
                                                         : Json(text(written));
    }
    if (!value.is_structured()) return value;
    Json rendered(value.type());
    for (auto member = value.begin(); member != value.end(); ++member) {
      (value.is_array() ? rendered.emplace_back() : rendered[member.key()]) = data(*member);
    }
    return rendered;
  }

 private:
  const Json& root_of(const Reference& reference) {
    switch (reference.root) {
      case Reference::Root::kInput:
        return scope_.input();
      case Reference::Root::kItem:
        return scope_.item();
      case Reference::Root::kStepOutput:
        return scope_.step_output(reference.name);
      case Reference::Root::kRunId:
        return computed_ = scope_.run_id();
      case Reference::Root::kVariable:
        return computed_ = variable(reference);
      case Reference::Root::kQuoted:
        break;
    }
    return computed_ = reference.name;
  }

  std::string variable(const Reference& reference) {
    if (auto value = scope_.variable(reference.name)) return std::move(*value);
    throw missing_reference(
        reference, fmt::format("the variable {} is not set. Set it where the run is started, or "
                               "in `env` or `secrets`",
                               excerpt(reference.name)));
  }

  const Json& value_of(const Reference& reference) {
    const Json* value = &root_of(reference);
    if (reference.root == Reference::Root::kStepOutput && value->is_null()) return *value;
    for (const std::string& key : reference.path) {
      const Json* below = member_or_element(*value, key);
      if (below == nullptr) {
        throw missing_reference(reference, fmt::format("there is no '{}' in {}", excerpt(key),
                                                       describe_contents(*value)));
      }
      value = below;
    }
    spend(*value, reference);
    return *value;
  }

  /// Many references to one large value would otherwise take all of the daemon's memory.
  void spend(const Json& value, const Reference& reference) {
    spent_ += value.is_string() ? value.get_ref<const std::string&>().size() : sizeof(Json);
    if (spent_ > kMaxRenderedBytes) {
      throw too_large(
          fmt::format("With {}, references add up to more than {} MiB: pass the data "
                      "in a file under $FLOW_SANDBOX_DIR",
                      excerpt(reference.written), kMaxRenderedBytes >> 20));
    }
    if (!value.is_structured()) return;
    for (auto member = value.begin(); member != value.end(); ++member) {
      if (value.is_object()) spent_ += member.key().size();
      spend(*member, reference);
    }
  }

  Scope& scope_;
  Json computed_;
  std::size_t spent_ = 0;
};

}  // namespace

std::string render_text(std::string_view text, Scope& scope) {
  return ReferenceRenderer(scope).text(text);
}

Json render_data(const Json& data, Scope& scope) { return ReferenceRenderer(scope).data(data); }

}  // namespace flow
