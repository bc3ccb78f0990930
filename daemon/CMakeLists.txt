flow_part(daemon flow_shared)
flow_folder(base CALLS shared_supervisor USES Threads::Threads)
flow_folder(store CALLS daemon_base USES dep_sqlitecpp SQLite3::SQLite3)
flow_folder(executors CALLS daemon_base)
flow_folder(engine CALLS daemon_store daemon_executors)
flow_folder(triggers CALLS daemon_engine)
flow_folder(upkeep CALLS daemon_engine)
flow_folder(stats CALLS daemon_engine)
flow_folder(search CALLS daemon_base USES dep_re2)
flow_folder(http CALLS daemon_base USES dep_httplib)
flow_folder(process CALLS daemon_engine daemon_http USES CLI11::CLI11 tomlplusplus::tomlplusplus)
flow_folder(api CALLS daemon_triggers daemon_upkeep daemon_stats daemon_search daemon_process)
flow_folder(tester CALLS daemon_api shared_testing)
flow_folder(ui CALLS daemon_api USES daemon_page)

set(page ${CMAKE_CURRENT_SOURCE_DIR}/ui/page)
set(embedder ${PROJECT_SOURCE_DIR}/cmake/embed_page.cmake)
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS ${page}/*)
add_custom_command(OUTPUT page_files.cpp DEPENDS ${page_files} ${embedder} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -DFOLDER=${page} -DOUTPUT=page_files.cpp -P ${embedder})
add_library(daemon_page STATIC ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
target_link_libraries(daemon_page PRIVATE flow_settings)
# On its own, an edit of the page compiles in a moment.
set_target_properties(daemon_page PROPERTIES UNITY_BUILD OFF)

add_executable(flowd main.cpp)
target_link_libraries(flowd PRIVATE flow_daemon)
# Symbols are bound once, rather than by each supervisor that is forked.
target_link_options(flowd PRIVATE -Wl,-z,now)
