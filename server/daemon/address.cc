#include "server/daemon/address.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <string_view>

namespace bellman::daemon {

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  Address address;
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (!text.starts_with(scheme)) continue;
    address.path_ = text.substr(scheme.size());
    if (!address.path_.empty() && address.path_.size() < sizeof(sockaddr_un::sun_path)) {
      return address;
    }
    return absl::InvalidArgumentError(
        absl::StrCat("the path of ", text, " must have 1 to 107 bytes"));
  }
  const size_t colon = text.rfind(':');
  address.host_ = text.substr(0, colon);
  const bool bracketed = address.host_.starts_with('[') && address.host_.ends_with(']');
  if (colon == std::string::npos || !absl::SimpleAtoi(text.substr(colon + 1), &address.port_) ||
      address.port_ < 0 || address.port_ > 65535 ||
      (!bracketed && address.host_.find_first_of(":/") != std::string::npos)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "\"", text, "\" is no address: write HOST:PORT, such as 127.0.0.1:50051, or unix:PATH"));
  }
  if (address.host_.empty()) address.host_ = "[::]";
  // The name has two addresses, and gRPC is content with one: two servers could share the port.
  if (address.host_ == "localhost") address.host_ = "127.0.0.1";
  return address;
}

bool Address::local() const {
  if (!path_.empty() || host_ == "[::1]") return true;
  in_addr ip = {};
  return inet_pton(AF_INET, host_.c_str(), &ip) == 1 && ntohl(ip.s_addr) >> 24 == IN_LOOPBACKNET;
}

absl::Status Address::CheckFree() const {
  if (path_.empty()) return absl::OkStatus();
  sockaddr_un place = {.sun_family = AF_UNIX, .sun_path = {}};
  path_.copy(place.sun_path, path_.size());
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const bool answered = connect(probe, reinterpret_cast<sockaddr*>(&place), sizeof(place)) == 0;
  close(probe);
  if (!answered) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("cannot listen on ", ToString(), ": it is in use"));
}

std::string Address::WithPort(int port) const {
  return path_.empty() ? absl::StrCat(host_, ":", port) : absl::StrCat("unix:", path_);
}

}  // namespace bellman::daemon
