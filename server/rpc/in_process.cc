#include "server/rpc/in_process.h"

#include "server/rpc/server.h"
#include "server/session/sessions.h"

namespace bellman {

// With no disk and no socket, neither part can fail to start.
struct InProcessServer::Parts {
  std::unique_ptr<Sessions> sessions = Sessions::Open({}).value();
  std::unique_ptr<rpc::Server> server = rpc::Server::Start(*sessions, {}).value();
};

InProcessServer::InProcessServer()
    : parts_(std::make_unique<Parts>()), channel_(parts_->server->InProcessChannel()) {}

InProcessServer::~InProcessServer() = default;

}  // namespace bellman
