#pragma once

#include <memory>

namespace grpc {
class Channel;
}  // namespace grpc

namespace bellman {

// The planning service inside the calling process: no socket, nothing on disk and no log.
class InProcessServer {
 public:
  InProcessServer();
  // Cancels the calls that are still running.
  ~InProcessServer();

  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace bellman
