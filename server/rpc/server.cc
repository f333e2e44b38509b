#include "server/rpc/server.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/support/method_handler.h>

#include <algorithm>
#include <new>

#include "server/rpc/grpc_call.h"
#include "server/session/sessions.h"

namespace bellman::rpc {
namespace {

// Status text travels percent-encoded in metadata, which clients cap at 8 KiB.
std::string FitMetadata(absl::string_view text) {
  constexpr size_t kLimit = 7000;
  size_t encoded = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool continues_character = (byte & 0xC0) == 0x80;
    if (encoded >= kLimit && (!continues_character || encoded > kLimit + 12)) {
      return std::string(text.substr(0, i)) + "...";
    }
    encoded += byte < ' ' || byte > '~' || byte == '%' ? 3 : 1;
  }
  return std::string(text);
}

// Serves every method as a stream of bytes, which is the same on the wire as its declared shape.
// All calls then pass one gate, before a request is read or parsed.
class Gate final : public grpc::Service {
 public:
  Gate(Sessions& sessions, ServerOptions options)
      : sessions_(sessions), options_(std::move(options)) {
    using Handler = grpc::internal::BidiStreamingHandler<Gate, grpc::ByteBuffer, grpc::ByteBuffer>;
    for (const Method& method : Methods()) {
      auto serve = [&method](Gate* gate, grpc::ServerContext* context, ByteStream* stream) {
        return gate->Serve(method, *context, *stream);
      };
      AddMethod(new grpc::internal::RpcServiceMethod(
          method.path, grpc::internal::RpcMethod::BIDI_STREAMING, new Handler(serve, this)));
    }
  }

  // Tells the calls cancelled from now on that the server is to blame.
  void Close() { closing_ = true; }

 private:
  grpc::Status Serve(const Method& method, grpc::ServerContext& context, ByteStream& stream) {
    const auto start = std::chrono::steady_clock::now();
    // A call that has been cancelled no longer knows its peer.
    std::string peer = options_.on_call ? context.peer() : "";
    std::string session;
    const absl::Status status = Admit(method, context, stream, session);
    if (options_.on_call) {
      const std::string_view path = method.path;
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      options_.on_call(
          {path.substr(path.rfind('/') + 1), session, std::move(peer), status, taken.count()});
    }
    return {static_cast<grpc::StatusCode>(status.code()), FitMetadata(status.message())};
  }

  absl::Status Admit(const Method& method, grpc::ServerContext& context, ByteStream& stream,
                     std::string& session) {
    if (!Authorized(context)) {
      return absl::UnauthenticatedError(
          "this server needs its token, sent as \"authorization: Bearer TOKEN\"");
    }
    const absl::Cleanup leave = [this] { --calls_; };
    if (++calls_ > options_.max_calls) {
      return absl::ResourceExhaustedError(
          fmt::format("the server is at its limit of {} calls at once", options_.max_calls));
    }
    GrpcCall call(context, stream, sessions_.budget(), watchdog_, options_.stall_seconds, session);
    try {
      return method.handle(sessions_, call);
    } catch (const Cancelled&) {
      return closing_ ? absl::UnavailableError("the server is shutting down") : call.CancelReason();
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("the server ran out of memory");
    } catch (const std::exception& error) {
      return absl::InternalError(error.what());
    }
  }

  bool Authorized(const grpc::ServerContext& context) const {
    if (!options_.authorize) return true;
    const auto header = context.client_metadata().find("authorization");
    if (header == context.client_metadata().end()) return options_.authorize("");
    return options_.authorize({header->second.data(), header->second.size()});
  }

  Sessions& sessions_;
  const ServerOptions options_;
  Watchdog watchdog_;
  std::atomic<int> calls_ = 0;
  std::atomic<bool> closing_ = false;
};

std::shared_ptr<grpc::ServerCredentials> Credentials(const ServerOptions& options) {
  if (options.tls_certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls(
      options.client_authorities.empty()
          ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
          : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = options.client_authorities;
  tls.pem_key_cert_pairs.push_back({options.tls_key, options.tls_certificate});
  return grpc::SslServerCredentials(tls);
}

void TuneSockets(grpc::ServerBuilder& builder, uint64_t buffer_bytes) {
  // With port sharing, two servers would silently split the calls between them.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Clients may ping every second, and the server's own pings find those that have vanished.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 500);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60'000);
  // The next chunks of an upload arrive while one is being built.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, 4 << 20);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, 1 << 20);
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(buffer_bytes));
  // Idle threads are kept, rather than started again for the next call.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 8);
}

class GrpcServer final : public Server {
 public:
  GrpcServer(Sessions& sessions, const ServerOptions& options) : gate_(sessions, options) {
    grpc::ServerBuilder builder;
    builder.RegisterService(&gate_);
    // Requests are received before they can be weighed, so their share of memory has its own cap.
    const uint64_t memory = sessions.budget().limit();
    const uint64_t request_bytes =
        std::min(options.max_request_bytes, std::max<uint64_t>(memory / 8, 4 << 20));
    builder.SetMaxReceiveMessageSize(static_cast<int>(request_bytes));
    if (!options.address.empty()) {
      builder.AddListeningPort(options.address, Credentials(options), &port_);
      TuneSockets(builder, memory / 4 + (64 << 20));
    }
    server_ = builder.BuildAndStart();
  }

  ~GrpcServer() override {
    if (!server_) return;
    gate_.Close();
    if (auto* health = server_->GetHealthCheckService()) health->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now());
  }

  // The health service is there if the program has asked gRPC for it.
  bool Announce() {
    if (!server_) return false;
    if (auto* health = server_->GetHealthCheckService()) {
      health->SetServingStatus(kServiceName, true);
    }
    return true;
  }

  int port() const override { return port_; }

  std::shared_ptr<grpc::Channel> InProcessChannel() override {
    return server_->InProcessChannel({});
  }

 private:
  Gate gate_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(Sessions& sessions,
                                                      const ServerOptions& options) {
  auto server = std::make_unique<GrpcServer>(sessions, options);
  if (!server->Announce()) {
    return absl::UnavailableError(fmt::format(
        "cannot listen on {}: it is in use or not this machine's{}", options.address,
        options.tls_certificate.empty() ? "" : ", or a certificate or the key is not valid"));
  }
  return server;
}

}  // namespace bellman::rpc
