#include "shared/protocol/error_view.hpp"

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {

RawJson error_text(const Error& error) { return RawJson::of(error.to_json().at("error")); }

ErrorView view_of(const Error& error) { return error_text(error).as<ErrorView>(); }

}  // namespace flow
