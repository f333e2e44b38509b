// Where the service is, and how to prove who is calling.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "client/cli/flags.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace bellman::cli {

struct ServerFlags {
  void Declare(Flags& flags);

  std::optional<std::string> address;
  bool tls = false;
  std::optional<std::string> ca_file;
  std::optional<std::string> cert;
  std::optional<std::string> key;
  std::optional<std::string> server_name;
  std::optional<std::string> token_file;
  bool insecure = false;
};

struct Channel {
  std::shared_ptr<grpc::Channel> grpc;
  std::string address;  // empty in process
  std::string token;    // may be empty
  bool tls = false;
};

// A channel to a server, at the default address if none is given. It connects on first use.
absl::StatusOr<Channel> RemoteChannel(const ServerFlags& flags);

// A channel to a service in this process, which lasts until the process ends.
Channel InProcessChannel();

}  // namespace bellman::cli
