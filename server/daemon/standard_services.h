// gRPC's own services: health checking and reflection. Neither asks for the token.
#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/daemon/address.h"

namespace bellman::daemon {

// Adds them to every server that is started from now on.
void EnableStandardServices();

// Serves them alone, without TLS, for as long as the result is held.
absl::StatusOr<std::shared_ptr<void>> ServeHealth(const Address& address);

}  // namespace bellman::daemon
