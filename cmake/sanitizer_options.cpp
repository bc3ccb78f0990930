// Linked into every program of a sanitized build. A daemon keeps neither its caller's environment
// nor its stderr, so the place for reports has to be built in.

#include <cerrno>
#include <cstring>

// The reserved names are the sanitizers' own.
extern "C" {
// They would otherwise lower the limit on core files, which a command must get from its caller.
const char* __asan_default_options() {
  return "disable_coredump=0:malloc_context_size=12:log_path='" FLOW_REPORTS "/asan'";
}
// A search for leaks would double the time of each call of flowctl, which is about to end anyway.
int __lsan_is_turned_off() {
  return std::strstr(program_invocation_short_name, "flowctl") != nullptr ? 1 : 0;
}
const char* __tsan_default_options() {
  return "disable_coredump=0:log_path='" FLOW_REPORTS "/tsan'";
}
// The system's library is not instrumented, so TSan cannot see the guards of its local statics.
// Its Client::stop ends by jumping to an unlock, which thus seems to be our own.
const char* __tsan_default_suppressions() {
  return "called_from_lib:libcpp-httplib.so\nmutex:RemoteCall::~RemoteCall\n";
}
const char* __ubsan_default_options() {
  return "disable_coredump=0:print_stacktrace=1:log_path='" FLOW_REPORTS "/ubsan'";
}
}
