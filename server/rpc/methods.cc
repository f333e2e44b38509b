#include <array>

#include "server/base/status.h"
#include "server/rpc/handlers.h"

namespace bellman::rpc {
namespace {

template <typename Request, absl::Status (*Handler)(Sessions&, const Request&, Call&)>
absl::Status ReadAndHandle(Sessions& sessions, Call& call) {
  Request request;
  BELLMAN_ASSIGN_OR_RETURN(const bool sent, call.Read(request));
  if (!sent) return absl::InvalidArgumentError("the call has no request");
  if constexpr (requires { request.session(); }) call.set_session(request.session());
  return Handler(sessions, request, call);
}

#define BELLMAN_METHOD(name) \
  Method { "/bellman.v1.PlannerService/" #name, ReadAndHandle<v1::name##Request, name> }

constexpr std::array kMethods = {
    BELLMAN_METHOD(CreateSession), BELLMAN_METHOD(UploadSession), BELLMAN_METHOD(GetSession),
    BELLMAN_METHOD(ListSessions),  BELLMAN_METHOD(ForkSession),   BELLMAN_METHOD(DeleteSession),
    BELLMAN_METHOD(EditModel),     BELLMAN_METHOD(Solve),         BELLMAN_METHOD(ValueIterate),
    BELLMAN_METHOD(PolicyIterate), BELLMAN_METHOD(Evaluate),      BELLMAN_METHOD(Sweep),
    BELLMAN_METHOD(Simulate),      BELLMAN_METHOD(Analyze),       BELLMAN_METHOD(Query),
    BELLMAN_METHOD(ReadResult),
};

}  // namespace

std::span<const Method> Methods() { return kMethods; }

}  // namespace bellman::rpc
