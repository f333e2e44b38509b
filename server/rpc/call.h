#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>

#include "server/base/control.h"

namespace google::protobuf {
class Message;
}  // namespace google::protobuf

namespace bellman {
class Sessions;
}  // namespace bellman

namespace bellman::rpc {

// One admitted call, as its handler sees it. Reads and writes block on a slow caller, and throw
// Cancelled if it has gone: hold no lock across them.
class Call {
 public:
  virtual ~Call() = default;

  // Reads the next request, once there is memory for it. False at the end of the stream.
  virtual absl::StatusOr<bool> Read(google::protobuf::Message& request) = 0;
  // The last request, as it was sent.
  virtual std::string RequestBytes() const = 0;

  virtual void Write(const google::protobuf::Message& response) = 0;
  virtual void WriteLast(const google::protobuf::Message& response) = 0;

  // Returns a function that takes progress and never blocks. Until the next Write, another thread
  // sends the latest, as the response that `message` makes, up to twenty times a second.
  using ProgressMessage = std::unique_ptr<google::protobuf::Message> (*)(const Progress&);
  virtual std::function<void(const Progress&)> ForwardProgress(ProgressMessage message) = 0;

  // Fires soon after a cancel, the deadline, or the server's shutdown.
  virtual std::stop_token stop_token() const = 0;

  // Names the session in the call's log line.
  virtual void set_session(std::string_view name) = 0;
};

struct Method {
  const char* path;  // such as "/bellman.v1.PlannerService/Solve"
  absl::Status (*handle)(Sessions&, Call&);
};

// Every method of the service.
std::span<const Method> Methods();

}  // namespace bellman::rpc
