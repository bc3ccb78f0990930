// Linked into every program of a sanitized build. A daemon keeps neither its caller's environment
// nor its stderr, so the place for reports has to be built in.
// The reserved names are the sanitizers' own.
extern "C" {
// They would otherwise lower the limit on core files, which a command must get from its caller.
const char* __asan_default_options() {
  return "disable_coredump=0:log_path='" FLOW_REPORTS "/asan'";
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
