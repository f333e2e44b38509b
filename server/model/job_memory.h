#pragma once

#include <absl/status/status.h>
#include <fmt/core.h>

#include <cstdint>
#include <string_view>

#include "server/base/control.h"

namespace bellman {

// RESOURCE_EXHAUSTED unless `control` grants the bytes. `job` is "the simulation".
inline absl::Status ReserveFor(std::string_view job, uint64_t bytes, const Control& control) {
  if (control.TryReserve(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("{} needs {:.1f} MiB of memory or more, which the server cannot spare", job,
                  static_cast<double>(bytes) / (1 << 20)));
}

}  // namespace bellman
