#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flow {

/// The texts that give a secret away:
/// - itself, less the white space around it, and each of its lines that is not too short;
/// - its base64, standard and URL-safe, wherever in the encoded data it lies;
/// - what the common URL and JSON encoders make of it.
/// None is empty, and none is given twice.
std::vector<std::string> secret_forms(std::string_view secret);

}  // namespace flow
