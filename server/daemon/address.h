#pragma once

#include <absl/status/statusor.h>

#include <string>

namespace bellman::daemon {

// Somewhere to listen.
class Address {
 public:
  // HOST:PORT or unix:PATH.
  static absl::StatusOr<Address> Parse(const std::string& text);

  // Whether only this machine can reach it. No host name but "localhost" is trusted for that.
  bool local() const;
  // Fails if a server answers at the socket file, which gRPC would otherwise take over.
  absl::Status CheckFree() const;

  std::string ToString() const { return WithPort(port_); }
  // A socket file has no port, and ignores it.
  std::string WithPort(int port) const;

 private:
  std::string path_;
  std::string host_;
  int port_ = 0;
};

}  // namespace bellman::daemon
