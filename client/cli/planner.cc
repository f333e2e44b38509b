#include "client/cli/planner.h"

#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <optional>
#include <utility>

#include "client/cli/failures.h"
#include "client/cli/interrupt.h"
#include "server/base/status.h"

namespace bellman::cli {
namespace {

using Stub = v1::PlannerService::Stub;

constexpr double kDiscardSeconds = 3;

void Authorize(const Channel& channel, grpc::ClientContext& context) {
  if (!channel.token.empty()) {
    context.AddMetadata("authorization", "Bearer " + channel.token);
  }
}

void SetTimeout(double seconds, grpc::ClientContext& context) {
  context.set_deadline(std::chrono::system_clock::now() +
                       std::chrono::microseconds(static_cast<int64_t>(seconds * 1e6)));
}

// One call, which Ctrl-C cancels.
class ActiveCall {
 public:
  explicit ActiveCall(const Channel& channel) : channel_(channel) { Authorize(channel, context_); }

  grpc::ClientContext* context() { return &context_; }

  absl::Status Outcome(const grpc::Status& status) const {
    return Explained({static_cast<absl::StatusCode>(status.error_code()), status.error_message()},
                     channel_);
  }

 private:
  const Channel& channel_;
  grpc::ClientContext context_;
  OnInterrupt on_interrupt_{[this] { context_.TryCancel(); }};
};

class Uploader : public formats::UploadSink {
 public:
  Uploader(const Channel& channel, Stub& stub, v1::UploadStart start)
      : call_(channel),
        start_(std::move(start)),
        writer_(stub.UploadSession(call_.context(), &response_)) {}

  ~Uploader() override {
    if (!verdict_) {
      call_.context()->TryCancel();
      writer_->Finish();
    }
  }

  absl::Status Write(const v1::UploadSessionRequest& request) override {
    if (verdict_) {
      return *verdict_;
    }
    v1::UploadSessionRequest named;
    if (request.has_start()) {
      named = request;
      named.mutable_start()->MergeFrom(start_);
    }
    if (writer_->Write(request.has_start() ? named : request) && !request.complete()) {
      return absl::OkStatus();
    }
    writer_->WritesDone();
    verdict_ = call_.Outcome(writer_->Finish());
    return *verdict_;
  }

  const v1::Session& session() const { return response_.session(); }

 private:
  ActiveCall call_;
  v1::UploadStart start_;
  v1::UploadSessionResponse response_;
  std::unique_ptr<grpc::ClientWriter<v1::UploadSessionRequest>> writer_;
  std::optional<absl::Status> verdict_;
};

template <typename Request, typename Response>
absl::StatusOr<Response> Unary(const Channel& channel, Stub& stub,
                               grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                            Response*),
                               const Request& request) {
  ActiveCall call(channel);
  Response response;
  BELLMAN_RETURN_IF_ERROR(call.Outcome((stub.*method)(call.context(), request, &response)));
  return response;
}

template <typename Request, typename Response>
absl::Status Streamed(const Channel& channel, Stub& stub,
                      std::unique_ptr<grpc::ClientReader<Response>> (Stub::*method)(
                          grpc::ClientContext*, const Request&),
                      const Request& request, Planner::Listener<Response> listen) {
  ActiveCall call(channel);
  const auto reader = (stub.*method)(call.context(), request);
  Response response;
  absl::Status heard;
  while (reader->Read(&response)) {
    if (heard.ok() && !(heard = listen(response)).ok()) {
      call.context()->TryCancel();
    }
  }
  heard.Update(call.Outcome(reader->Finish()));
  return heard;
}

}  // namespace

absl::StatusOr<Planner> Planner::Remote(const ServerFlags& flags) {
  BELLMAN_ASSIGN_OR_RETURN(Channel channel, RemoteChannel(flags));
  return Planner(std::move(channel));
}

absl::StatusOr<v1::GetSessionResponse> Planner::GetSession(const std::string& session,
                                                           bool with_grid) {
  v1::GetSessionRequest request;
  request.set_session(session);
  request.set_with_grid(with_grid);
  return Unary(channel_, stub_, &Stub::GetSession, request);
}

absl::StatusOr<v1::Session> Planner::Fork(const std::string& session, const std::string& copy,
                                          bool temporary) {
  v1::ForkSessionRequest request;
  request.set_session(session);
  request.set_new_session(copy);
  request.set_temporary(temporary);
  BELLMAN_ASSIGN_OR_RETURN(const auto response,
                           Unary(channel_, stub_, &Stub::ForkSession, request));
  return response.session();
}

#define BELLMAN_UNARY(Method)                                                              \
  absl::StatusOr<v1::Method##Response> Planner::Call(const v1::Method##Request& request) { \
    return Unary(channel_, stub_, &Stub::Method, request);                                 \
  }
BELLMAN_UNARY(ListSessions)
BELLMAN_UNARY(DeleteSession)
BELLMAN_UNARY(EditModel)
BELLMAN_UNARY(Query)

#define BELLMAN_STREAMED(Method)                                        \
  absl::Status Planner::Stream(const v1::Method##Request& request,      \
                               Listener<v1::Method##Response> listen) { \
    return Streamed(channel_, stub_, &Stub::Method, request, listen);   \
  }
BELLMAN_STREAMED(Solve)
BELLMAN_STREAMED(ValueIterate)
BELLMAN_STREAMED(PolicyIterate)
BELLMAN_STREAMED(Evaluate)
BELLMAN_STREAMED(Sweep)
BELLMAN_STREAMED(Simulate)
BELLMAN_STREAMED(Analyze)
BELLMAN_STREAMED(ReadResult)

absl::StatusOr<v1::Session> Planner::Upload(
    const std::string& session, bool temporary,
    absl::FunctionRef<absl::Status(formats::UploadSink&)> produce) {
  v1::UploadStart start;
  start.set_session(session);
  start.set_temporary(temporary);
  Uploader uploader(channel_, stub_, std::move(start));
  BELLMAN_RETURN_IF_ERROR(produce(uploader));
  return uploader.session();
}

void Planner::Discard(const std::string& session) {
  grpc::ClientContext context;
  Authorize(channel_, context);
  SetTimeout(kDiscardSeconds, context);
  v1::DeleteSessionRequest request;
  request.set_session(session);
  v1::DeleteSessionResponse response;
  stub_.DeleteSession(&context, request, &response);
}

// gRPC ships no C++ stub for its health service, whose messages here are of no and two bytes.
absl::Status Planner::CheckHealth(double timeout_seconds) {
  constexpr std::string_view kServing = "\x08\x01";  // field 1 is SERVING
  ActiveCall call(channel_);
  SetTimeout(timeout_seconds, *call.context());
  const grpc::Slice nothing;
  grpc::CompletionQueue queue;
  grpc::GenericStub stub(channel_.grpc);
  const auto reader = stub.PrepareUnaryCall(call.context(), "/grpc.health.v1.Health/Check",
                                            grpc::ByteBuffer(&nothing, 1), &queue);
  grpc::ByteBuffer response;
  grpc::Status status;
  void* tag = &queue;
  bool delivered = false;
  reader->StartCall();
  reader->Finish(&response, &status, tag);
  queue.Next(&tag, &delivered);
  BELLMAN_RETURN_IF_ERROR(call.Outcome(status));
  grpc::Slice bytes;
  if (!response.DumpToSingleSlice(&bytes).ok() ||
      std::string(bytes.begin(), bytes.end()) != kServing) {
    return absl::UnavailableError("the server at " + channel_.address + " is not serving");
  }
  return absl::OkStatus();
}

}  // namespace bellman::cli
