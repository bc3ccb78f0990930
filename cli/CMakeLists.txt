flow_part(cli flow_shared)
flow_folder(render CALLS shared_protocol)
flow_folder(client CALLS shared_protocol)
flow_folder(framework CALLS cli_client cli_render USES CLI11::CLI11)
flow_folder(attach CALLS cli_framework shared_supervisor)
flow_folder(commands CALLS cli_attach shared_testing)

# Loading shared libraries would take most of a short call, so flowctl has none where the system has
# them all as archives. It leaves --server to flowctl-remote, which is the same program with HTTP and
# TLS libraries.
add_executable(flowctl main.cpp)
target_link_libraries(flowctl PRIVATE flow_cli)
include(CheckSourceRuns)
block()
  # It is run, as one that was given a search path for libraries links and then fails to start.
  set(CMAKE_REQUIRED_LINK_OPTIONS -static-pie)
  check_source_runs(CXX "int main() { return __PIE__ == 0; }" FLOW_LINKS_STATIC_PIE)
endblock()
if(FLOW_LINKS_STATIC_PIE AND NOT FLOW_HAS_SHARED_SMALL_LIBRARY AND NOT FLOW_SANITIZE)
  target_sources(flowctl PRIVATE static_accounts.cpp)
  # The linker warns of each function that would load the system's C library after all.
  target_link_options(flowctl PRIVATE -static-pie LINKER:--fatal-warnings)
  # A C++ library that was built for an older C library refers to these weakly, which takes nothing
  # from a static library: threads would fail, or call a null pointer.
  foreach(name __cxa_thread_atexit_impl __pthread_key_create pthread_cond_broadcast
          pthread_cond_destroy pthread_cond_signal pthread_cond_wait pthread_create pthread_detach
          pthread_getspecific pthread_join pthread_key_create pthread_key_delete pthread_mutex_lock
          pthread_mutex_unlock pthread_once pthread_rwlock_rdlock pthread_rwlock_unlock
          pthread_rwlock_wrlock pthread_setspecific sched_yield)
    target_link_options(flowctl PRIVATE LINKER:--undefined=${name})
  endforeach()
elseif(NOT FLOW_SANITIZE)
  target_link_options(flowctl PRIVATE -static-libstdc++ -static-libgcc)
endif()

add_executable(flowctl-remote main.cpp remote/httplib_transport.cpp)
find_package(OpenSSL REQUIRED)
target_link_libraries(flowctl-remote PRIVATE flow_cli dep_httplib OpenSSL::SSL Threads::Threads)
