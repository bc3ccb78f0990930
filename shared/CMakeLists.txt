add_library(flow_settings INTERFACE)
target_include_directories(flow_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(flow_settings INTERFACE FLOW_VERSION="${PROJECT_VERSION}")

flow_part(shared)
flow_folder(base USES flow_settings nlohmann_json::nlohmann_json fmt::fmt-header-only dep_sodium
            dep_time)
flow_folder(os CALLS shared_base)
flow_folder(flow CALLS shared_os USES dep_yaml)
flow_folder(protocol CALLS shared_flow)
flow_folder(supervisor CALLS shared_protocol USES dep_xxhash)
flow_folder(testing CALLS shared_protocol)
