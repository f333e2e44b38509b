#include "server/daemon/standard_services.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/daemon/log.h"

namespace bellman::daemon {

void EnableStandardServices() {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
}

absl::StatusOr<std::shared_ptr<void>> ServeHealth(const Address& address) {
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials(), &port);
  std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (!server) return absl::UnavailableError("cannot listen on " + address.ToString());
  server->GetHealthCheckService()->SetServingStatus(rpc::kServiceName, true);
  LogEvent("health checks on " + address.WithPort(port));
  return std::shared_ptr<grpc::Server>(server.release(), [](grpc::Server* ending) {
    ending->Shutdown(std::chrono::system_clock::now());
    delete ending;
  });
}

}  // namespace bellman::daemon
