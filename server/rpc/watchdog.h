#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <thread>

namespace bellman::rpc {

// One thread that looks in on every call that lasts, about every 10 ms. Handlers can then work on
// their own thread, and a short call wakes nobody.
class Watchdog {
  struct Entry;

 public:
  // Has `check` called on the watchdog's thread for as long as this object lives.
  class Watch {
   public:
    Watch(Watchdog& watchdog, std::function<void()> check);
    Watch(const Watch&) = delete;
    Watch& operator=(const Watch&) = delete;
    ~Watch();

   private:
    Watchdog& watchdog_;
    std::shared_ptr<Entry> entry_;
    std::list<std::shared_ptr<Entry>>::iterator place_;
  };

  Watchdog();
  ~Watchdog();

 private:
  void Run();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::list<std::shared_ptr<Entry>> entries_;
  bool used_ = false;  // since the last round
  bool asleep_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace bellman::rpc
