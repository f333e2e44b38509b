
#include "server/model/faults.h"
#include "server/rpc/decode.h"
#include "server/rpc/handlers.h"
#include "server/rpc/long_call.h"

namespace bellman::rpc {
namespace {

using Solver = absl::FunctionRef<absl::StatusOr<Solution>(Job&, const Criterion&, const Limits&)>;

template <typename Response, typename Request>
absl::Status Answer(Sessions& sessions, const Request& request, Call& call, bool publish,
                    Solver solver) {
  std::shared_ptr<const Solved> solved;
  auto work = [&](Job& job) -> absl::Status {
    BELLMAN_ASSIGN_OR_RETURN(const Criterion criterion,
                             ResolveCriterion(job.model(), Decode(request.criterion())));
    BELLMAN_RETURN_IF_ERROR(CheckOutput(request.output(), criterion));
    BELLMAN_ASSIGN_OR_RETURN(Solution solution, solver(job, criterion, Decode(request.limits())));
    solved = publish ? job.Publish(std::move(solution)) : job.Answer(std::move(solution));
    return absl::OkStatus();
  };
  BELLMAN_RETURN_IF_ERROR(RunJob<Response>(sessions, request, call, {.writes = publish}, work));
  return SendSolved<Response>(call, *solved, request.output());
}

absl::StatusOr<EvaluationMethod> DecodeMethod(v1::EvaluationMethod method) {
  switch (method) {
    case v1::EVALUATION_METHOD_UNSPECIFIED:
      return EvaluationMethod::kAutomatic;
    case v1::EVALUATION_METHOD_DIRECT:
      return EvaluationMethod::kDirect;
    case v1::EVALUATION_METHOD_COMPONENTS:
      return EvaluationMethod::kComponents;
    case v1::EVALUATION_METHOD_SWEEPS:
      return EvaluationMethod::kSweeps;
    default:
      return Invalid("method is {}, which is no EvaluationMethod", static_cast<int>(method));
  }
}

}  // namespace

absl::Status Solve(Sessions& sessions, const v1::SolveRequest& request, Call& call) {
  auto solver = [&](Job& job, const Criterion& criterion, const Limits& limits) {
    return bellman::Solve(job.model(), criterion, limits, job.control(),
                          request.cold() ? std::nullopt : Published(job.snapshot()));
  };
  return Answer<v1::SolveResponse>(sessions, request, call, /*publish=*/true, solver);
}

absl::Status ValueIterate(Sessions& sessions, const v1::ValueIterateRequest& request, Call& call) {
  std::optional<double> stop_on_change;
  if (request.has_stop_on_change()) {
    BELLMAN_RETURN_IF_ERROR(CheckPositive("stop_on_change", request.stop_on_change()));
    stop_on_change = request.stop_on_change();
  }
  auto solver = [&](Job& job, const Criterion& criterion, const Limits& limits) {
    return bellman::ValueIterate(job.model(), criterion, limits, job.control(), stop_on_change);
  };
  return Answer<v1::ValueIterateResponse>(sessions, request, call, /*publish=*/true, solver);
}

absl::Status PolicyIterate(Sessions& sessions, const v1::PolicyIterateRequest& request,
                           Call& call) {
  auto solver = [&](Job& job, const Criterion& criterion,
                    const Limits& limits) -> absl::StatusOr<Solution> {
    BELLMAN_ASSIGN_OR_RETURN(const std::optional<Policy> start,
                             FindPolicy(job.model(), request.has_policy(), request.policy()));
    return bellman::PolicyIterate(job.model(), criterion, limits, job.control(),
                                  start ? &*start : nullptr);
  };
  return Answer<v1::PolicyIterateResponse>(sessions, request, call, /*publish=*/true, solver);
}

absl::Status Evaluate(Sessions& sessions, const v1::EvaluateRequest& request, Call& call) {
  BELLMAN_ASSIGN_OR_RETURN(const EvaluationMethod method, DecodeMethod(request.method()));
  auto solver = [&](Job& job, const Criterion& criterion,
                    const Limits& limits) -> absl::StatusOr<Solution> {
    BELLMAN_ASSIGN_OR_RETURN(const Policy policy,
                             ResolvePolicy(job.model(), Decode(request.policy())));
    auto solution =
        bellman::Evaluate(job.model(), criterion, policy, limits, job.control(), method);
    if (solution.ok()) solution->stochastic = policy.stochastic();
    return solution;
  };
  return Answer<v1::EvaluateResponse>(sessions, request, call, /*publish=*/false, solver);
}

}  // namespace bellman::rpc
