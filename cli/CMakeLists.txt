flow_part(cli flow_shared)
flow_folder(render CALLS shared_protocol)
flow_folder(client CALLS shared_protocol)
flow_folder(framework CALLS cli_client cli_render USES CLI11::CLI11)
flow_folder(attach CALLS cli_framework shared_supervisor)
flow_folder(commands CALLS cli_attach shared_testing)

# Loading shared libraries would take most of a short call, so flowctl has none but libc. It leaves
# --server to flowctl-remote, which is the same program with HTTP and TLS libraries.
add_executable(flowctl main.cpp)
target_link_libraries(flowctl PRIVATE flow_cli)
if(NOT FLOW_SANITIZE)
  target_link_options(flowctl PRIVATE -static-libstdc++ -static-libgcc)
endif()

add_executable(flowctl-remote main.cpp remote/httplib_transport.cpp)
find_package(OpenSSL REQUIRED)
target_link_libraries(flowctl-remote PRIVATE flow_cli dep_httplib OpenSSL::SSL Threads::Threads)
