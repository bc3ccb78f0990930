#include "shared/protocol/fields.hpp"

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"
#include "shared/protocol/error_view.hpp"

namespace flow {

RawJson RawJson::of(const Json& value) { return {value.is_null() ? "" : dump_json(value)}; }

Json RawJson::parse() const { return json.empty() ? Json() : Json::parse(json); }

RawJson error_text(const Error& error) { return RawJson::of(error.to_json().at("error")); }

ErrorView view_of(const Error& error) { return error_text(error).as<ErrorView>(); }

}  // namespace flow
