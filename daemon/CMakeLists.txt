flow_sources(sources "^main\\.cpp$")

set(page ${CMAKE_CURRENT_SOURCE_DIR}/ui/page)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page}/*)
add_custom_command(OUTPUT page_files.cpp DEPENDS ${page_files} ${embedder} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${page} -DOUTPUT=page_files.cpp -P ${embedder})
# On its own, an edit of the page compiles in a moment.
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(flow_daemon STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
target_link_libraries(flow_daemon PUBLIC flow_shared dep_sqlitecpp SQLite3::SQLite3 dep_httplib
                      CLI11::CLI11 tomlplusplus::tomlplusplus dep_re2 Threads::Threads)

add_executable(flowd main.cpp)
target_link_libraries(flowd PRIVATE flow_daemon)
# Symbols are bound once, rather than by each supervisor that is forked.
target_link_options(flowd PRIVATE -Wl,-z,now)
