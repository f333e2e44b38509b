#include "server/model/allowance.h"

#include <fmt/core.h>

#include "server/base/status.h"

namespace bellman {

absl::Status Allowance::Expect(uint64_t bytes) {
  const uint64_t needed = held_ + bytes;
  if (!reserve_ || needed <= granted_) return absl::OkStatus();
  if (!reserve_(needed - granted_)) {
    return absl::ResourceExhaustedError(
        fmt::format("the model needs {:.1f} MiB of memory or more, which the server cannot spare",
                    static_cast<double>(needed) / (1 << 20)));
  }
  granted_ = needed;
  return absl::OkStatus();
}

absl::Status Allowance::Take(uint64_t bytes) {
  BELLMAN_RETURN_IF_ERROR(Expect(bytes));
  Hold(bytes);
  return absl::OkStatus();
}

}  // namespace bellman
