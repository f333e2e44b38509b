#include "server/session/ledger.h"

namespace bellman {

void Ledger::Count(const Model& model, int change) {
  const std::scoped_lock lock(mutex_);
  model.ForEachPart([&](const void* part, uint64_t bytes) {
    int& holders = holders_[part];
    if (holders == 0) bytes_ += bytes;
    holders += change;
    if (holders == 0) {
      bytes_ -= bytes;
      holders_.erase(part);
    }
  });
  memory_.Settle(bytes_);
}

}  // namespace bellman
