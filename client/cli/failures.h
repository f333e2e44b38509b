#pragma once

#include <absl/status/status.h>

#include "client/cli/channel.h"

namespace bellman::cli {

// The outcome of a call, with what a person at the command line can do about a failure.
absl::Status Explained(const absl::Status& status, const Channel& channel);

}  // namespace bellman::cli
