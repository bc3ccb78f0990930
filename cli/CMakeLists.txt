flow_sources(sources "^main\\.cpp$")
add_library(flow_cli STATIC ${sources})
target_link_libraries(flow_cli PUBLIC flow_shared CLI11::CLI11)

add_executable(flowctl main.cpp)
target_link_libraries(flowctl PRIVATE flow_cli)
