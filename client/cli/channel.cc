#include "client/cli/channel.h"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>
#include <grpcpp/support/channel_arguments.h>

#include <algorithm>
#include <cstdlib>

#include "server/base/secret_file.h"
#include "server/base/status.h"
#include "server/rpc/in_process.h"

namespace bellman::cli {
namespace {

constexpr const char* kDefaultAddress = "127.0.0.1:50051";
constexpr int kKeepaliveMilliseconds = 10'000;

bool IsLoopback(const std::string& address) {
  const std::string host = address.substr(0, address.rfind(':'));
  in_addr number{};
  return address.starts_with("unix:") || host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127);
}

absl::StatusOr<std::string> ReadPem(const std::optional<std::string>& path) {
  BELLMAN_ASSIGN_OR_RETURN(std::string text, ReadSecret(path.value_or("")));
  if (path && text.find("-----BEGIN ") == std::string::npos) {
    return absl::InvalidArgumentError(*path + " is not in PEM form");
  }
  return text;
}

absl::StatusOr<std::string> ReadToken(const std::optional<std::string>& path) {
  BELLMAN_ASSIGN_OR_RETURN(std::string token, ReadSecret(path.value_or("")));
  if (!std::ranges::all_of(token, absl::ascii_isprint)) {
    return absl::InvalidArgumentError(*path + " must hold a token: one line of ASCII text");
  }
  return token;
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TlsCredentials(const ServerFlags& flags) {
  if (flags.cert.has_value() != flags.key.has_value()) {
    return UsageError("--cert and --key go together");
  }
  grpc::SslCredentialsOptions options;
  BELLMAN_ASSIGN_OR_RETURN(options.pem_root_certs, ReadPem(flags.ca_file));
  BELLMAN_ASSIGN_OR_RETURN(options.pem_cert_chain, ReadPem(flags.cert));
  BELLMAN_ASSIGN_OR_RETURN(options.pem_private_key, ReadPem(flags.key));
  return grpc::SslCredentials(options);
}

}  // namespace

void ServerFlags::Declare(Flags& flags) {
  flags.Section("Server");
  flags.Text({"--server", "ADDRESS", std::string("A bellmand; for sessions, ") + kDefaultAddress,
              "BELLMAN_SERVER"},
             address);
  flags.Switch("--tls", "Use TLS; implied by the next four", tls, "BELLMAN_TLS");
  flags.Text({"--ca-file", "FILE", "Trust these certificates, not the system's", "BELLMAN_CA_FILE"},
             ca_file);
  flags.Text({"--cert", "FILE", "This client's certificate", "BELLMAN_CERT"}, cert);
  flags.Text({"--key", "FILE", "This client's private key", "BELLMAN_KEY"}, key);
  flags.Text(
      {"--server-name", "NAME", "The name on the server's certificate", "BELLMAN_SERVER_NAME"},
      server_name);
  flags.Text({"--token-file", "FILE", "Send the token in this file", "BELLMAN_TOKEN_FILE"},
             token_file);
  flags.Switch("--insecure", "Let a token leave this machine without TLS", insecure,
               "BELLMAN_INSECURE");
}

absl::StatusOr<Channel> RemoteChannel(const ServerFlags& flags) {
  Channel channel = {
      .address = flags.address.value_or(kDefaultAddress),
      .tls = flags.tls || flags.ca_file || flags.cert || flags.key || flags.server_name};
  const bool loopback = IsLoopback(channel.address);
  BELLMAN_ASSIGN_OR_RETURN(channel.token, ReadToken(flags.token_file));
  if (flags.token_file && !channel.tls && !loopback && !flags.insecure) {
    return UsageError("the token would travel to " + channel.address +
                      " unencrypted: add --tls, or --insecure to allow that");
  }
  // A failed call says what went wrong; gRPC's own log would say it again, obscurely.
  if (std::getenv("GRPC_VERBOSITY") == nullptr) {
    gpr_set_log_function([](gpr_log_func_args*) {});
  }
  std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::InsecureChannelCredentials();
  if (channel.tls) {
    BELLMAN_ASSIGN_OR_RETURN(credentials, TlsCredentials(flags));
  }
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, loopback ? 0 : 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);  // which would keep a copy of an upload
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetMaxReceiveMessageSize(-1);
  if (flags.server_name) {
    arguments.SetSslTargetNameOverride(*flags.server_name);
  }
  channel.grpc = grpc::CreateCustomChannel(channel.address, credentials, arguments);
  return channel;
}

Channel InProcessChannel() {
  static const auto* const server = new InProcessServer;
  return {.grpc = server->channel()};
}

}  // namespace bellman::cli
