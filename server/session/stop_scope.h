#pragma once

#include <functional>
#include <stop_token>

#include "server/base/cancellation.h"

namespace bellman {

// While it lives, PollCancellation on this thread throws once `stop` has fired.
class StopScope {
 public:
  explicit StopScope(const std::stop_token& stop) : on_stop_(stop, [this] { control_.Cancel(); }) {}

 private:
  Control control_;
  std::stop_callback<std::function<void()>> on_stop_;
  CancellationScope scope_{&control_};
};

}  // namespace bellman
