#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <stop_token>

namespace bellman {

// A lock that is granted in the order asked, and whose waiters can give up.
class Queue {
 public:
  class Turn {
   public:
    // Waits for those ahead. Throws Cancelled if `stop` fires first.
    Turn(Queue& queue, const std::stop_token& stop);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Queue& queue_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable_any moved_;
  std::list<const Turn*> turns_;
};

}  // namespace bellman
