#include "server/session/catalog.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/quote.h"

namespace bellman {
namespace {

bool ValidName(std::string_view name) {
  constexpr size_t kMaxLength = 128;
  return name.size() <= kMaxLength && std::ranges::all_of(name, [](char c) {
           return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-';
         });
}

std::string MadeUpName() {
  std::random_device random;
  return fmt::format("session-{:08x}{:08x}", random(), random());
}

}  // namespace

absl::Status NoSuchSession(std::string_view name) {
  return absl::NotFoundError(fmt::format("there is no session {}", Quote(name)));
}

absl::Status Catalog::CheckRoom(std::string_view name) const {
  if (sessions_.contains(name)) {
    return absl::AlreadyExistsError(fmt::format("there is already a session {}", Quote(name)));
  }
  if (sessions_.size() >= max_sessions_) {
    return absl::ResourceExhaustedError(
        fmt::format("the server is at its limit of {} sessions: delete one", max_sessions_));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Catalog::NewName(std::string_view name) const {
  if (!ValidName(name)) {
    return Invalid(
        R"(the session name {} must be at most 128 ASCII letters, digits, ".", "_" and "-")",
        Quote(name));
  }
  std::string chosen = name.empty() ? MadeUpName() : std::string(name);
  const std::scoped_lock lock(mutex_);
  BELLMAN_RETURN_IF_ERROR(CheckRoom(chosen));
  return chosen;
}

absl::Status Catalog::Add(const std::string& name, Maker make) {
  std::unique_lock lock(mutex_);
  BELLMAN_RETURN_IF_ERROR(CheckRoom(name));
  const auto place = sessions_.emplace(name, nullptr).first;
  lock.unlock();

  std::shared_ptr<Session> session;
  const absl::Cleanup settle = [&] {
    lock.lock();
    place->second = session;
    if (!session) sessions_.erase(place);
  };
  BELLMAN_ASSIGN_OR_RETURN(session, make());
  return absl::OkStatus();
}

void Catalog::Restore(std::shared_ptr<Session> session) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Session>& place = sessions_[session->name()];
  place = std::move(session);
}

absl::StatusOr<std::shared_ptr<Session>> Catalog::Find(std::string_view name) const {
  if (name.empty()) return absl::InvalidArgumentError("the request names no session");
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(name);
  if (found == sessions_.end() || !found->second) return NoSuchSession(name);
  found->second->Touch();
  return found->second;
}

std::vector<SessionInfo> Catalog::List(std::string_view after, size_t count) const {
  std::vector<SessionInfo> page;
  const std::scoped_lock lock(mutex_);
  for (auto it = sessions_.upper_bound(after); it != sessions_.end() && page.size() < count; ++it) {
    if (it->second) page.push_back(it->second->info());
  }
  return page;
}

size_t Catalog::size() const {
  const std::scoped_lock lock(mutex_);
  return sessions_.size();
}

bool Catalog::Remove(const Session& session) {
  const std::scoped_lock lock(mutex_);
  const auto found = sessions_.find(session.name());
  if (found == sessions_.end() || found->second.get() != &session) return false;
  sessions_.erase(found);
  return true;
}

void Catalog::Visit(absl::FunctionRef<bool(const std::shared_ptr<Session>&, bool)> visit) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(sessions_, [&](const auto& entry) {
    return entry.second && visit(entry.second, entry.second.use_count() > 1);
  });
}

}  // namespace bellman
