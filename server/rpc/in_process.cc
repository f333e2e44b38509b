#include "server/rpc/in_process.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "bellman/v1/service.grpc.pb.h"

namespace bellman {

struct InProcessServer::Parts {
  v1::PlannerService::Service service;
  std::unique_ptr<grpc::Server> server;
};

InProcessServer::InProcessServer() : parts_(std::make_unique<Parts>()) {
  parts_->server = grpc::ServerBuilder().RegisterService(&parts_->service).BuildAndStart();
  channel_ = parts_->server->InProcessChannel({});
}

InProcessServer::~InProcessServer() = default;

}  // namespace bellman
