// Ctrl-C and SIGTERM: the call under way is cancelled, the command unwinds and tidies up, and the
// program then ends by that signal. It ends at once on a second signal, or if tidying up stalls.
#pragma once

#include <functional>

namespace bellman::cli {

void CatchInterrupts();

bool Interrupted();

// Ends the program by the signal that was caught, if one was.
void EndIfInterrupted();

// While this exists, an interrupt calls `cancel`, from another thread. One may exist at a time.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> cancel);
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;
  ~OnInterrupt();
};

}  // namespace bellman::cli
