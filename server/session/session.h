#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>

#include "server/session/queue.h"
#include "server/session/snapshot.h"
#include "server/session/store.h"

namespace bellman {

// One session's changing state. Safe from any thread; no method waits for more than a pointer swap.
class Session {
 public:
  using Clock = std::chrono::steady_clock;

  // `stored_as` is 0 for a session that is not stored.
  Session(SessionInfo info, SessionId stored_as, bool temporary);

  const std::string& name() const { return name_; }
  SessionId stored_as() const { return stored_as_; }
  bool temporary() const { return temporary_; }

  // Edits, forks and loading take turns, and so do the jobs that write. Neither waits for the
  // other.
  Queue& model_queue() { return model_queue_; }
  Queue& job_queue() { return job_queue_; }
  std::stop_source& deleted() { return deleted_; }

  SessionInfo info() const;
  // Empty while the session is on disk only.
  Snapshot snapshot() const;
  std::shared_ptr<const WorkingValues> working_values() const;
  // The published solution, if it has yet to be stored.
  std::shared_ptr<const Solved> unsaved() const;
  Clock::time_point last_used() const { return last_used_; }

  void Revise(std::shared_ptr<const Revision> revision, SessionInfo info);
  void Publish(std::shared_ptr<const Solved> solved);
  void set_working_values(std::shared_ptr<const WorkingValues> values);
  void MarkSaved(const Solved& solved);
  void Touch() { last_used_ = Clock::now(); }
  // Puts in what the store has, or takes it out again. Returns what was there.
  Snapshot Exchange(Snapshot snapshot);

 private:
  const std::string name_;
  const SessionId stored_as_;
  const bool temporary_;
  Queue model_queue_;
  Queue job_queue_;
  std::stop_source deleted_;
  std::atomic<Clock::time_point> last_used_ = Clock::now();

  mutable std::mutex mutex_;
  SessionInfo info_;
  Snapshot snapshot_;
  std::shared_ptr<const WorkingValues> working_values_;
  bool unsaved_ = false;
};

}  // namespace bellman
