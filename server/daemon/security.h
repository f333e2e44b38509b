#pragma once

#include <absl/status/status.h>

#include "server/daemon/address.h"
#include "server/daemon/flags.h"
#include "server/rpc/server.h"

namespace bellman::daemon {

// Reads the certificates and the token into `options`. Refuses to leave an address beyond loopback
// unprotected, unless the flags insist.
absl::Status Secure(const Flags& flags, const Address& address, rpc::ServerOptions& options);

// The same rule for a listener that cannot be protected.
absl::Status CheckPlain(const Flags& flags, const Address& address);

}  // namespace bellman::daemon
