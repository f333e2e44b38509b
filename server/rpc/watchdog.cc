#include "server/rpc/watchdog.h"

#include <chrono>
#include <utility>
#include <vector>

namespace bellman::rpc {
namespace {

constexpr std::chrono::milliseconds kInterval(10);

}  // namespace

struct Watchdog::Entry {
  std::mutex mutex;
  std::function<void()> check;  // guarded by `mutex`; empty once the watch has ended
  bool seen = false;            // in an earlier round
};

Watchdog::Watch::Watch(Watchdog& watchdog, std::function<void()> check)
    : watchdog_(watchdog), entry_(std::make_shared<Entry>()) {
  entry_->check = std::move(check);
  const std::scoped_lock lock(watchdog_.mutex_);
  place_ = watchdog_.entries_.insert(watchdog_.entries_.end(), entry_);
  watchdog_.used_ = true;
  if (watchdog_.asleep_) watchdog_.wake_.notify_one();
}

Watchdog::Watch::~Watch() {
  {
    const std::scoped_lock lock(watchdog_.mutex_);
    watchdog_.entries_.erase(place_);
  }
  const std::scoped_lock lock(entry_->mutex);
  entry_->check = nullptr;
}

Watchdog::Watchdog() : thread_([this] { Run(); }) {}

Watchdog::~Watchdog() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void Watchdog::Run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    asleep_ = true;
    wake_.wait(lock, [this] { return stopping_ || used_ || !entries_.empty(); });
    asleep_ = false;
    used_ = false;
    wake_.wait_for(lock, kInterval, [this] { return stopping_; });

    std::vector<std::shared_ptr<Entry>> lasting;
    for (const std::shared_ptr<Entry>& entry : entries_) {
      if (std::exchange(entry->seen, true)) lasting.push_back(entry);
    }
    lock.unlock();
    for (const std::shared_ptr<Entry>& entry : lasting) {
      const std::scoped_lock entry_lock(entry->mutex);
      if (entry->check) entry->check();
    }
    lock.lock();
  }
}

}  // namespace bellman::rpc
