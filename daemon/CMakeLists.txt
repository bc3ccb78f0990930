flow_sources(sources "^main\\.cpp$")
add_library(flow_daemon STATIC ${sources})
target_link_libraries(flow_daemon PUBLIC flow_shared SQLiteCpp SQLite::SQLite3 dep_httplib
                      CLI11::CLI11 tomlplusplus::tomlplusplus Threads::Threads)

add_executable(flowd main.cpp)
target_link_libraries(flowd PRIVATE flow_daemon)
# Symbols are bound once, rather than by each supervisor that is forked.
target_link_options(flowd PRIVATE -Wl,-z,now)
