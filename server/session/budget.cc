#include "server/session/budget.h"

#include <fmt/core.h>
#include <sys/prctl.h>

#include <algorithm>

namespace bellman {
namespace {

double Mebibytes(uint64_t bytes) { return static_cast<double>(bytes) / (1 << 20); }

}  // namespace

bool Budget::Take(uint64_t bytes) {
  if (bytes > limit_) return false;
  uint64_t used = used_;
  while (true) {
    if (used <= limit_ - bytes) {
      if (used_.compare_exchange_weak(used, used + bytes)) break;
    } else if (make_room_()) {
      used = used_;
    } else {
      return false;
    }
  }
  // Huge pages make the allocator's rounding resident, which can add a quarter to what is counted.
  const bool scarce = used + bytes > limit_ / 3;
  if (scarce_.exchange(scarce) != scarce) prctl(PR_SET_THP_DISABLE, scarce ? 1 : 0, 0, 0, 0);
  return true;
}

absl::Status Reservation::Grow(uint64_t bytes, std::string_view purpose) {
  if (!budget_.Take(bytes)) {
    const uint64_t free = budget_.limit() - std::min(budget_.limit(), budget_.used());
    return absl::ResourceExhaustedError(
        fmt::format("{} needs {:.1f} MiB more, and {:.1f} MiB of the memory limit of {:.1f} MiB "
                    "is free",
                    purpose, Mebibytes(bytes), Mebibytes(free), Mebibytes(budget_.limit())));
  }
  bytes_ += bytes;
  return absl::OkStatus();
}

absl::Status Reservation::GrowTo(uint64_t bytes, std::string_view purpose) {
  return bytes > bytes_ ? Grow(bytes - bytes_, purpose) : absl::OkStatus();
}

void Reservation::Settle(uint64_t bytes) { budget_.used_ += bytes - bytes_.exchange(bytes); }

}  // namespace bellman
