flow_sources(sources)
add_library(flow_shared STATIC ${sources})
target_include_directories(flow_shared PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_definitions(flow_shared PUBLIC FLOW_VERSION="${PROJECT_VERSION}")
target_link_libraries(flow_shared PUBLIC nlohmann_json::nlohmann_json fmt::fmt-header-only
                      dep_yaml dep_sodium dep_time dep_xxhash)
