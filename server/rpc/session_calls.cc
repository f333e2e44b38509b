
#include <algorithm>

#include "server/base/status.h"
#include "server/model/builder.h"
#include "server/model/faults.h"
#include "server/model/parts.h"
#include "server/rpc/decode.h"
#include "server/rpc/encode.h"
#include "server/rpc/handlers.h"
#include "server/rpc/stored_model.h"
#include "server/rpc/upload.h"
#include "server/session/sessions.h"
#include "server/session/stop_scope.h"

namespace bellman::rpc {
namespace {

template <typename Response>
absl::Status Reply(Call& call, const SessionInfo& info, const Solved* solved) {
  Response response;
  Encode(info, solved, *response.mutable_session());
  call.WriteLast(response);
  return absl::OkStatus();
}

// Creates a session from the request that was just read, and whatever more `build` reads.
template <typename Response, typename Request, typename Build>
absl::Status Create(Sessions& sessions, const Request& request, std::string_view mark, Call& call,
                    Build build) {
  auto keep_and_build = [&](Creation& creation) -> absl::StatusOr<Model> {
    BELLMAN_RETURN_IF_ERROR(creation.Keep([&] { return std::string(mark); }));
    BELLMAN_RETURN_IF_ERROR(creation.Keep([&] { return call.RequestBytes(); }));
    const StopScope scope(call.stop_token());
    absl::StatusOr<Model> model = build(creation);
    PollCancellation();
    return model;
  };
  BELLMAN_ASSIGN_OR_RETURN(const SessionInfo info,
                           sessions.Create(request.session(), request.temporary(), keep_and_build));
  call.set_session(info.name);
  return Reply<Response>(call, info, nullptr);
}

}  // namespace

absl::Status CreateSession(Sessions& sessions, const v1::CreateSessionRequest& request,
                           Call& call) {
  return Create<v1::CreateSessionResponse>(
      sessions, request, kCreateMark, call,
      [&](Creation& creation) { return BuildModel(Decode(request.model()), creation.reserve()); });
}

absl::Status UploadSession(Sessions& sessions, const v1::UploadSessionRequest& first, Call& call) {
  if (!first.has_start()) return absl::InvalidArgumentError("an upload must begin with its start");
  call.set_session(first.start().session());
  return Create<v1::UploadSessionResponse>(
      sessions, first.start(), kUploadMark, call, [&](Creation& creation) {
        auto next = [&](v1::UploadSessionRequest& request) -> absl::StatusOr<bool> {
          BELLMAN_ASSIGN_OR_RETURN(const bool more, call.Read(request));
          if (more) BELLMAN_RETURN_IF_ERROR(creation.Keep([&] { return call.RequestBytes(); }));
          return more;
        };
        return BuildUpload(first.start(), next, creation.reserve());
      });
}

absl::Status GetSession(Sessions& sessions, const v1::GetSessionRequest& request, Call& call) {
  v1::GetSessionResponse response;
  {
    BELLMAN_ASSIGN_OR_RETURN(const Snapshot snapshot,
                             sessions.Read(request.session(), call.stop_token()));
    const Model& model = snapshot.revision->model;
    Encode(Describe(request.session(), snapshot.revision->number, model), snapshot.solved.get(),
           *response.mutable_session());
    const Naming& names = model.parts().names;
    response.set_has_names(names.states.table || names.actions.table);
    if (const auto grid = request.with_grid() ? model.CurrentGrid() : std::nullopt) {
      Encode(*grid, *response.mutable_grid());
    }
  }
  call.WriteLast(response);
  return absl::OkStatus();
}

absl::Status ListSessions(Sessions& sessions, const v1::ListSessionsRequest& request, Call& call) {
  constexpr int kDefaultPage = 100;
  constexpr int kMaxPage = 1000;
  if (request.page_size() < 0) {
    return Invalid("page_size is {}, and must not be negative", request.page_size());
  }
  const int size =
      request.page_size() == 0 ? kDefaultPage : std::min(request.page_size(), kMaxPage);
  v1::ListSessionsResponse response;
  size_t bytes = 0;
  for (const SessionInfo& info : sessions.List(request.page_token(), size + 1)) {
    if (response.sessions_size() == size || bytes >= kPieceBytes) {
      response.set_next_page_token(response.sessions().rbegin()->name());
      break;
    }
    v1::Session& added = *response.add_sessions();
    Encode(info, nullptr, added);
    bytes += added.ByteSizeLong();
  }
  call.WriteLast(response);
  return absl::OkStatus();
}

absl::Status ForkSession(Sessions& sessions, const v1::ForkSessionRequest& request, Call& call) {
  BELLMAN_ASSIGN_OR_RETURN(const SessionView fork,
                           sessions.Fork(request.session(), request.new_session(),
                                         request.temporary(), call.stop_token()));
  return Reply<v1::ForkSessionResponse>(call, fork.info, fork.solved.get());
}

absl::Status DeleteSession(Sessions& sessions, const v1::DeleteSessionRequest& request,
                           Call& call) {
  BELLMAN_RETURN_IF_ERROR(sessions.Delete(request.session()));
  call.WriteLast(v1::DeleteSessionResponse());
  return absl::OkStatus();
}

absl::Status EditModel(Sessions& sessions, const v1::EditModelRequest& request, Call& call) {
  std::optional<uint64_t> expected;
  if (request.has_expected_revision()) expected = request.expected_revision();
  BELLMAN_ASSIGN_OR_RETURN(const SessionView edited,
                           sessions.Edit(
                               request.session(), expected, Decode(request.edit()),
                               [&] { return call.RequestBytes(); }, call.stop_token()));
  return Reply<v1::EditModelResponse>(call, edited.info, edited.solved.get());
}

}  // namespace bellman::rpc
