#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "server/session/session.h"

namespace bellman {

// The sessions by name. A session is in use while anybody holds its pointer. Safe from any thread.
class Catalog {
 public:
  using Maker = absl::FunctionRef<absl::StatusOr<std::shared_ptr<Session>>()>;

  explicit Catalog(size_t max_sessions) : max_sessions_(max_sessions) {}

  // Checks that a session of this name could be added now. Makes a name up for an empty one.
  absl::StatusOr<std::string> NewName(std::string_view name) const;
  // Holds the name while `make` runs, without holding anybody up.
  absl::Status Add(const std::string& name, Maker make);
  // Adds a session that is already stored, whatever the limit.
  void Restore(std::shared_ptr<Session> session);

  absl::StatusOr<std::shared_ptr<Session>> Find(std::string_view name) const;
  // In order of name.
  std::vector<SessionInfo> List(std::string_view after, size_t count) const;
  size_t size() const;

  // False if it had gone already.
  bool Remove(const Session& session);

  // Calls `visit` for each session, with whether it is in use. Nobody can find a session meanwhile,
  // so be quick. Returning true removes it.
  void Visit(absl::FunctionRef<bool(const std::shared_ptr<Session>&, bool in_use)> visit);

 private:
  absl::Status CheckRoom(std::string_view name) const;

  const size_t max_sessions_;
  mutable std::mutex mutex_;
  // Null while the session is being added.
  std::map<std::string, std::shared_ptr<Session>, std::less<>> sessions_;
};

absl::Status NoSuchSession(std::string_view name);

}  // namespace bellman
