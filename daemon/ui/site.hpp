#pragma once

#include <string>

#include "daemon/http/server.hpp"
#include "daemon/ui/links.hpp"

namespace flow {

/// What the dashboard's listeners serve: the page's files, and the part of the API that it uses.
class DashboardSite {
 public:
  /// `api` must be complete.
  explicit DashboardSite(const Router& api);
  DashboardSite(const DashboardSite&) = delete;
  DashboardSite& operator=(const DashboardSite&) = delete;

  Listener listener_on(Fd socket);

  /// The path of a private link. Its token is in the fragment, which browsers send nowhere.
  std::string link(const LinkGrant& grant);
  /// A path that is safe on a command line, where other users can read it: it leads to a private
  /// link once, soon, and only for this user's processes.
  std::string launch_path(const LinkGrant& grant);

 private:
  void add(Route route);
  void offer(Route route);
  LinkGrant grant_of(const Request& request);
  Response launch(const Request& request);

  Router router_;
  LinkSecrets tokens_;
  LinkSecrets tickets_;
};

}  // namespace flow
