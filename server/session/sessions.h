#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include "server/model/edit.h"
#include "server/session/job.h"
#include "server/session/keeper.h"
#include "server/session/machine.h"
#include "server/session/pool.h"

namespace bellman {

struct SessionOptions {
  std::string data_dir = {};  // empty to store nothing
  ModelCodec codec = {};      // needed with `data_dir`
  // The rest is for gRPC's buffers, for what the allocator holds on to, and for other programs.
  uint64_t memory_limit = MachineMemoryBytes() / 4 * 3;
  int threads = MachineThreads();
  // Run large jobs at a low priority.
  bool yielding = false;
  size_t max_sessions = 10'000;
  // Running, or waiting for their turn.
  int max_jobs = 32;
  KeeperOptions keeper = {};
};

// A session's model while it is being built.
class Creation {
 public:
  // `store` is null if the session will not be stored.
  Creation(Budget& budget, Store* store);

  ReserveMemory reserve() { return memory_.Granter(); }
  // Keeps the next piece of what the codec builds the model from. `bytes` is called only if the
  // session is to be stored.
  absl::Status Keep(absl::FunctionRef<std::string()> bytes);

 private:
  friend class Sessions;

  Reservation memory_;
  Reservation buffers_;
  std::optional<Store::Draft> draft_;
};

// Every session of a server, within its limits. Safe from any thread. A change that has returned
// is on the disk, and one that has failed left nothing. Calls throw Cancelled if `stop` fires.
class Sessions {
 public:
  static absl::StatusOr<std::unique_ptr<Sessions>> Open(const SessionOptions& options);

  // An empty name gets one made up.
  absl::StatusOr<SessionInfo> Create(std::string_view name, bool temporary,
                                     absl::FunctionRef<absl::StatusOr<Model>(Creation&)> build);
  absl::StatusOr<SessionView> Fork(std::string_view name, std::string_view new_name, bool temporary,
                                   const std::stop_token& stop);
  // `bytes` gives the edit as the codec reads it.
  absl::StatusOr<SessionView> Edit(std::string_view name, std::optional<uint64_t> expected_revision,
                                   const ModelEdit& edit, absl::FunctionRef<std::string()> bytes,
                                   const std::stop_token& stop);
  absl::Status Delete(std::string_view name);

  // Waits only if the session has to be loaded.
  absl::StatusOr<Snapshot> Read(std::string_view name, const std::stop_token& stop);
  std::vector<SessionInfo> List(std::string_view after, size_t count) const {
    return catalog_.List(after, count);
  }

  // Runs `work` on the pool, once there is a slot and the solver's working memory for it.
  absl::Status Run(const JobRequest& request, absl::FunctionRef<absl::Status(Job&)> work);

  Budget& budget() { return budget_; }
  size_t count() const { return catalog_.size(); }
  int job_count() const { return jobs_; }

 private:
  Sessions(const SessionOptions& options, std::unique_ptr<Store> store);

  absl::StatusOr<std::shared_ptr<Session>> Use(std::string_view name, const std::stop_token& stop);
  absl::Status RunJob(Session& session, const JobRequest& request,
                      absl::FunctionRef<absl::Status(Job&)> work);

  const int max_jobs_;
  std::atomic<int> jobs_ = 0;
  Budget budget_;
  Ledger ledger_;
  Pool pool_;
  std::unique_ptr<Storage> storage_;  // null if nothing is stored
  Catalog catalog_;
  Keeper keeper_;
};

}  // namespace bellman
