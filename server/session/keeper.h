#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "server/session/catalog.h"
#include "server/session/storage.h"

namespace bellman {

struct KeeperOptions {
  // A stored session unused for this long leaves memory.
  double idle_seconds = kInfinity;
  // A temporary session unused for this long ends.
  double temporary_seconds = kInfinity;
  // Hears of failures that no call is there to receive.
  std::function<void(const std::string&)> on_problem = [](const std::string&) {};
};

// Moves sessions between memory and the disk. In the background it saves solutions, lets idle
// sessions go, and tidies the store.
class Keeper {
 public:
  // `storage` is null if nothing is stored.
  Keeper(Catalog& catalog, Storage* storage, KeeperOptions options);
  // Saves the solutions that are left.
  ~Keeper();

  // Brings the session into memory, where it stays while it is in use. May throw Cancelled.
  absl::Status Load(Session& session, const std::stop_token& stop);
  // Takes the stored session that has been unused for longest out of memory. False if there is
  // none.
  bool UnloadOne();

 private:
  void Run(const std::stop_token& stop);
  absl::Status SaveSolutions();
  absl::Status Tidy(const std::stop_token& stop);
  void ReleaseIdle();
  void Report(const absl::Status& problem) const;

  Catalog& catalog_;
  Storage* storage_;
  KeeperOptions options_;
  std::mutex saving_;  // so that an older solution never overwrites a newer one
  std::jthread thread_;
};

}  // namespace bellman
