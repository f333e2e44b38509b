#include "server/session/queue.h"

#include "server/base/control.h"

namespace bellman {

Queue::Turn::Turn(Queue& queue, const std::stop_token& stop) : queue_(queue) {
  std::unique_lock lock(queue_.mutex_);
  const auto place = queue_.turns_.insert(queue_.turns_.end(), this);
  if (!queue_.moved_.wait(lock, stop, [this] { return queue_.turns_.front() == this; })) {
    queue_.turns_.erase(place);
    throw Cancelled();
  }
}

Queue::Turn::~Turn() {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.turns_.pop_front();
  queue_.moved_.notify_all();
}

}  // namespace bellman
