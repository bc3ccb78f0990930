#pragma once

#include <span>
#include <string_view>

namespace flow {

struct PageFile {
  std::string_view path;  ///< Below daemon/ui/page, such as "lib/dom.js".
  std::string_view bytes;
};

/// Defined by the source that cmake/embed_page.cmake writes.
std::span<const PageFile> page_files();

}  // namespace flow
