# Writes OUTPUT, a source that defines page_files() with every file below FOLDER.
#
# usage: cmake -DFOLDER=... -DOUTPUT=... -P embed_page.cmake
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*.html ${FOLDER}/*.css ${FOLDER}/*.js
     ${FOLDER}/*.svg)
set(entries "")
foreach(path IN LISTS paths)
  file(SIZE ${FOLDER}/${path} size)
  file(READ ${FOLDER}/${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${digits}")
  string(APPEND entries "      {\"${path}\", {\"${escaped}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "// NOLINTBEGIN
#include \"daemon/ui/page_files.hpp\"

std::span<const flow::PageFile> flow::page_files() {
  static constexpr PageFile kFiles[] = {
${entries}  };
  return kFiles;
}
// NOLINTEND
")
