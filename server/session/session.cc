#include "server/session/session.h"

#include <utility>

// The setters swap, so that what they replace is freed after the lock is released.

namespace bellman {

Session::Session(SessionInfo info, SessionId stored_as, bool temporary)
    : name_(info.name), stored_as_(stored_as), temporary_(temporary), info_(std::move(info)) {}

SessionInfo Session::info() const {
  const std::scoped_lock lock(mutex_);
  return info_;
}

Snapshot Session::snapshot() const {
  const std::scoped_lock lock(mutex_);
  return snapshot_;
}

std::shared_ptr<const WorkingValues> Session::working_values() const {
  const std::scoped_lock lock(mutex_);
  return working_values_;
}

std::shared_ptr<const Solved> Session::unsaved() const {
  const std::scoped_lock lock(mutex_);
  return unsaved_ ? snapshot_.solved : nullptr;
}

void Session::Revise(std::shared_ptr<const Revision> revision, SessionInfo info) {
  const std::scoped_lock lock(mutex_);
  snapshot_.revision.swap(revision);
  std::swap(info_, info);
}

void Session::Publish(std::shared_ptr<const Solved> solved) {
  const std::scoped_lock lock(mutex_);
  snapshot_.solved.swap(solved);
  unsaved_ = stored_as_ != 0;
}

void Session::set_working_values(std::shared_ptr<const WorkingValues> values) {
  const std::scoped_lock lock(mutex_);
  working_values_.swap(values);
}

void Session::MarkSaved(const Solved& solved) {
  const std::scoped_lock lock(mutex_);
  if (snapshot_.solved.get() == &solved) unsaved_ = false;
}

Snapshot Session::Exchange(Snapshot snapshot) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(snapshot_, std::move(snapshot));
}

}  // namespace bellman
