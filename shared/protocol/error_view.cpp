#include "shared/protocol/error_view.hpp"

#include "shared/base/error.hpp"
#include "shared/base/json.hpp"

namespace flow {

JsonText error_text(const Error& error) { return JsonText::of(error.to_json().at("error")); }

ErrorView view_of(const Error& error) { return error_text(error).as<ErrorView>(); }

}  // namespace flow
