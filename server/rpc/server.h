#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/base/control.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace bellman {
class Sessions;
}  // namespace bellman

namespace bellman::rpc {

inline constexpr const char* kServiceName = "bellman.v1.PlannerService";

// A finished call. The session and the status may quote the caller.
struct CallRecord {
  std::string_view method;
  std::string_view session;
  std::string peer;
  absl::Status status;
  double seconds;
};

struct ServerOptions {
  // As gRPC spells it; empty for no socket.
  std::string address = {};
  // PEM text. Empty for plain text, and for no client certificates.
  std::string tls_certificate = {};
  std::string tls_key = {};
  std::string client_authorities = {};
  // Judges the "authorization" header, which is empty if missing. Unset admits all.
  std::function<bool(std::string_view)> authorize = {};
  std::function<void(const CallRecord&)> on_call = {};

  uint64_t max_request_bytes = uint64_t{256} << 20;
  int max_calls = 512;
  // A call ends when one of its reads or writes has waited this long.
  double stall_seconds = kInfinity;
};

// The planning service on gRPC.
class Server {
 public:
  static absl::StatusOr<std::unique_ptr<Server>> Start(Sessions& sessions,
                                                       const ServerOptions& options);
  // Cancels the calls that are still running, and waits for them.
  virtual ~Server() = default;

  // The TCP port that was bound.
  virtual int port() const = 0;
  virtual std::shared_ptr<grpc::Channel> InProcessChannel() = 0;
};

}  // namespace bellman::rpc
