// What the long calls share.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>

#include "bellman/v1/service.pb.h"
#include "server/base/status.h"
#include "server/rpc/call.h"
#include "server/rpc/encode.h"
#include "server/rpc/state_pieces.h"
#include "server/session/sessions.h"

namespace bellman::rpc {

absl::Status CheckPositive(const char* field, double value);
absl::Status CheckLimits(const v1::Limits& limits);
Limits Decode(const v1::Limits& limits);

// These give nothing unless `given`.
absl::StatusOr<std::optional<Policy>> FindPolicy(const Model& model, bool given,
                                                 const v1::Policy& policy);
absl::StatusOr<std::optional<StateId>> FindState(const Model& model, bool given,
                                                 const std::string& name);

std::optional<WarmStart> Published(const Snapshot& snapshot);

// Runs `work` as a job on the request's session, streaming its progress. Nothing else is written
// until the job has ended, so a slow reader holds up nobody.
template <typename Response, typename Request>
absl::Status RunJob(Sessions& sessions, const Request& request, Call& call, JobRequest job,
                    absl::FunctionRef<absl::Status(Job&)> work) {
  BELLMAN_RETURN_IF_ERROR(CheckLimits(request.limits()));
  job.session = request.session();
  job.threads = request.limits().threads();
  if (request.limits().has_time_limit_seconds()) {
    job.time_limit = request.limits().time_limit_seconds();
  }
  job.stop = call.stop_token();
  job.on_progress = call.ForwardProgress(
      [](const Progress& progress) -> std::unique_ptr<google::protobuf::Message> {
        auto response = std::make_unique<Response>();
        Encode(progress, *response->mutable_progress());
        return response;
      });
  return sessions.Run(job, work);
}

// Sends the states' figures, and then the result.
template <typename Response>
absl::Status SendSolved(Call& call, const Solved& solved, const v1::Output& output,
                        StateId first = 0) {
  Response response;
  StatePieces pieces(solved.revision->model, solved.solution, output, first);
  while (pieces.Next(*response.mutable_states())) call.Write(response);
  Encode(solved, *response.mutable_result());
  call.WriteLast(response);
  return absl::OkStatus();
}

}  // namespace bellman::rpc
