#include "server/base/cancellation.h"

namespace bellman {
namespace {

thread_local const Control* current = nullptr;

}  // namespace

CancellationScope::CancellationScope(const Control* control) : outer_(current) {
  current = control;
}

CancellationScope::~CancellationScope() { current = outer_; }

const Control* CancellationScope::Current() { return current; }

void PollCancellation() {
  if (current != nullptr) current->Poll();
}

}  // namespace bellman
