#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <grpcpp/channel.h>

#include <string>
#include <utility>

#include "bellman/v1/service.grpc.pb.h"
#include "client/cli/channel.h"
#include "client/formats/upload_sink.h"

namespace bellman::cli {

// The planning service's calls, one at a time. They carry the token, are cancelled by Ctrl-C, and
// fail with a message for a person.
class Planner {
 public:
  // Takes each message of a stream. A failure cancels the call.
  template <typename Response>
  using Listener = absl::FunctionRef<absl::Status(const Response&)>;

  explicit Planner(Channel channel) : channel_(std::move(channel)), stub_(channel_.grpc) {}

  static absl::StatusOr<Planner> Remote(const ServerFlags& flags);

  bool in_process() const { return channel_.address.empty(); }

  absl::StatusOr<v1::GetSessionResponse> GetSession(const std::string& session,
                                                    bool with_grid = false);
  absl::StatusOr<v1::Session> Fork(const std::string& session, const std::string& copy,
                                   bool temporary);

  absl::StatusOr<v1::ListSessionsResponse> Call(const v1::ListSessionsRequest& request);
  absl::StatusOr<v1::DeleteSessionResponse> Call(const v1::DeleteSessionRequest& request);
  absl::StatusOr<v1::EditModelResponse> Call(const v1::EditModelRequest& request);
  absl::StatusOr<v1::QueryResponse> Call(const v1::QueryRequest& request);

  absl::Status Stream(const v1::SolveRequest& request, Listener<v1::SolveResponse> listen);
  absl::Status Stream(const v1::ValueIterateRequest& request,
                      Listener<v1::ValueIterateResponse> listen);
  absl::Status Stream(const v1::PolicyIterateRequest& request,
                      Listener<v1::PolicyIterateResponse> listen);
  absl::Status Stream(const v1::EvaluateRequest& request, Listener<v1::EvaluateResponse> listen);
  absl::Status Stream(const v1::SweepRequest& request, Listener<v1::SweepResponse> listen);
  absl::Status Stream(const v1::SimulateRequest& request, Listener<v1::SimulateResponse> listen);
  absl::Status Stream(const v1::AnalyzeRequest& request, Listener<v1::AnalyzeResponse> listen);
  absl::Status Stream(const v1::ReadResultRequest& request,
                      Listener<v1::ReadResultResponse> listen);

  // Creates a session from the messages that `produce` writes.
  absl::StatusOr<v1::Session> Upload(const std::string& session, bool temporary,
                                     absl::FunctionRef<absl::Status(formats::UploadSink&)> produce);

  // Deletes a temporary session if that can be done quickly, even after Ctrl-C.
  void Discard(const std::string& session);

  // Succeeds if the server's health service says that it is serving.
  absl::Status CheckHealth(double timeout_seconds);

 private:
  Channel channel_;
  v1::PlannerService::Stub stub_;
};

}  // namespace bellman::cli
