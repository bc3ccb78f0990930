// Where flowctl is linked statically, this takes the place of the C library's getpwuid. That one
// would load the system's plug-ins for LDAP and the like, which need the system's own C library.

#include <pwd.h>

#include <cstdio>

extern "C" passwd* getpwuid(uid_t uid) {
  std::FILE* const accounts = std::fopen("/etc/passwd", "re");
  if (accounts == nullptr) return nullptr;
  passwd* account = ::fgetpwent(accounts);
  while (account != nullptr && account->pw_uid != uid) account = ::fgetpwent(accounts);
  std::fclose(accounts);
  return account;
}
