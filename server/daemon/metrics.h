#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/daemon/address.h"
#include "server/rpc/server.h"
#include "server/session/sessions.h"

namespace bellman::daemon {

// Serves Prometheus metrics over HTTP. They hold nothing that a caller sent.
class Metrics {
 public:
  static absl::StatusOr<std::unique_ptr<Metrics>> Start(const Address& address, Sessions& sessions);
  virtual ~Metrics() = default;

  virtual int port() const = 0;
  virtual void Count(const rpc::CallRecord& call) = 0;
};

}  // namespace bellman::daemon
