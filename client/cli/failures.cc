#include "client/cli/failures.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <string>

namespace bellman::cli {
namespace {

std::string Unreachable(const std::string& message, const Channel& channel) {
  const char* advice = channel.tls ? "Does the server use TLS, with a certificate that --ca-file "
                                     "vouches for? Does it want --cert and --key?"
                                   : "If the server uses TLS, add --tls or --ca-file.";
  if (absl::StrContains(message, "refused") || absl::StrContains(message, "No such file")) {
    advice = "Start bellmand, or give its address with --server.";
  } else if (!absl::StrContains(message, "failed to connect")) {
    advice = "";
  }
  // gRPC puts the cause last, after a chain of codes.
  const size_t cause = message.rfind(": ");
  return absl::StrCat("no answer from the server at ", channel.address, ": ",
                      message.substr(cause == std::string::npos ? 0 : cause + 2), "\n", advice);
}

// The service's messages name no flags, because it has other clients too.
std::string WithFlags(const std::string& message) {
  if (message.starts_with("the model has no discount")) {
    return message + "\nFor example, add --discount 0.95 or --average.";
  }
  if (const size_t end = message.find("\" has no solution yet: solve it first");
      end != std::string::npos) {
    const size_t begin = message.find('"') + 1;
    return absl::StrCat(message, "\nRun \"bellman solve --session ",
                        message.substr(begin, end - begin), "\".");
  }
  return absl::StrReplaceAll(
      message, {{"(normalize would", "(--normalize would"}, {"all_rewards has", "--rewards has"}});
}

}  // namespace

absl::Status Explained(const absl::Status& status, const Channel& channel) {
  const std::string message(status.message());
  switch (status.code()) {
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kDeadlineExceeded:
      return channel.address.empty() ? status
                                     : absl::Status(status.code(), Unreachable(message, channel));
    case absl::StatusCode::kUnauthenticated:
      return {status.code(),
              message + (channel.token.empty() ? "\nGive the server's token with --token-file."
                                               : "\nThe token from --token-file was refused.")};
    default:
      return {status.code(), WithFlags(message)};
  }
}

}  // namespace bellman::cli
