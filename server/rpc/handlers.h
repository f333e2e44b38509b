// One function for each method of the service. Each translates, delegates, and translates back.
#pragma once

#include <absl/status/status.h>

#include "bellman/v1/service.pb.h"
#include "server/rpc/call.h"

namespace bellman::rpc {

// session_calls.cc
absl::Status CreateSession(Sessions& sessions, const v1::CreateSessionRequest& request, Call& call);
absl::Status UploadSession(Sessions& sessions, const v1::UploadSessionRequest& first, Call& call);
absl::Status GetSession(Sessions& sessions, const v1::GetSessionRequest& request, Call& call);
absl::Status ListSessions(Sessions& sessions, const v1::ListSessionsRequest& request, Call& call);
absl::Status ForkSession(Sessions& sessions, const v1::ForkSessionRequest& request, Call& call);
absl::Status DeleteSession(Sessions& sessions, const v1::DeleteSessionRequest& request, Call& call);
absl::Status EditModel(Sessions& sessions, const v1::EditModelRequest& request, Call& call);

// solve_calls.cc
absl::Status Solve(Sessions& sessions, const v1::SolveRequest& request, Call& call);
absl::Status ValueIterate(Sessions& sessions, const v1::ValueIterateRequest& request, Call& call);
absl::Status PolicyIterate(Sessions& sessions, const v1::PolicyIterateRequest& request, Call& call);
absl::Status Evaluate(Sessions& sessions, const v1::EvaluateRequest& request, Call& call);

// sweep_call.cc
absl::Status Sweep(Sessions& sessions, const v1::SweepRequest& request, Call& call);

// behaviour_calls.cc
absl::Status Simulate(Sessions& sessions, const v1::SimulateRequest& request, Call& call);
absl::Status Analyze(Sessions& sessions, const v1::AnalyzeRequest& request, Call& call);

// read_calls.cc
absl::Status Query(Sessions& sessions, const v1::QueryRequest& request, Call& call);
absl::Status ReadResult(Sessions& sessions, const v1::ReadResultRequest& request, Call& call);

}  // namespace bellman::rpc
