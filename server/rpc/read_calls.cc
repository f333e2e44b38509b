#include <fmt/core.h>

#include "server/model/faults.h"
#include "server/model/quote.h"
#include "server/rpc/handlers.h"
#include "server/rpc/long_call.h"

namespace bellman::rpc {
namespace {

absl::StatusOr<Snapshot> ReadSolved(Sessions& sessions, const std::string& name, const Call& call) {
  BELLMAN_ASSIGN_OR_RETURN(Snapshot snapshot, sessions.Read(name, call.stop_token()));
  if (!snapshot.solved) {
    return absl::FailedPreconditionError(
        fmt::format("session {} has no solution yet: solve it first", Quote(name)));
  }
  return snapshot;
}

absl::Status CheckState(const Model& model, uint32_t number) {
  if (number < model.mdp().state_count()) return absl::OkStatus();
  return Invalid("there is no state number {}: the model has {}", number,
                 model.mdp().state_count());
}

absl::StatusOr<std::vector<StateId>> StatesAskedFor(const v1::QueryRequest& request,
                                                    const Model& model) {
  constexpr int kMaxStates = 10'000;
  if (const int count = request.states_size() + request.state_numbers_size(); count > kMaxStates) {
    return absl::ResourceExhaustedError(
        fmt::format("{} states were asked for; the limit is {}", count, kMaxStates));
  }
  std::vector<StateId> states;
  for (const std::string& name : request.states()) {
    BELLMAN_ASSIGN_OR_RETURN(states.emplace_back(), model.FindState(name));
  }
  for (const uint32_t number : request.state_numbers()) {
    BELLMAN_RETURN_IF_ERROR(CheckState(model, number));
    states.push_back(number);
  }
  return states;
}

}  // namespace

absl::Status Query(Sessions& sessions, const v1::QueryRequest& request, Call& call) {
  BELLMAN_ASSIGN_OR_RETURN(const Snapshot snapshot, ReadSolved(sessions, request.session(), call));
  const Model& model = snapshot.revision->model;
  const Revision& solved = *snapshot.solved->revision;
  const Solution& solution = snapshot.solved->solution;
  BELLMAN_RETURN_IF_ERROR(CheckStage(request.stage(), solution.criterion));
  BELLMAN_ASSIGN_OR_RETURN(const std::vector<StateId> states, StatesAskedFor(request, model));

  v1::QueryResponse response;
  size_t bytes = 0;
  for (const StateId state : states) {
    v1::StateDetail& added = *response.add_states();
    Encode(model, QueryState(model, solved.model, solution, state, request.stage()),
           solution.criterion.sign(), added);
    bytes += added.ByteSizeLong();
    if (bytes > 3 * kPieceBytes) {
      return absl::ResourceExhaustedError(
          fmt::format("the answer would pass 3 MiB: ask for at most {} of these states at a time",
                      response.states_size() - 1));
    }
  }
  response.set_revision(snapshot.revision->number);
  response.set_solution_revision(solved.number);
  response.set_stale(solved.number != snapshot.revision->number);
  response.set_error_bound(solution.error_bound);
  call.WriteLast(response);
  return absl::OkStatus();
}

absl::Status ReadResult(Sessions& sessions, const v1::ReadResultRequest& request, Call& call) {
  BELLMAN_ASSIGN_OR_RETURN(const Snapshot snapshot, ReadSolved(sessions, request.session(), call));
  const Solved& solved = *snapshot.solved;
  BELLMAN_RETURN_IF_ERROR(CheckOutput(request.output(), solved.solution.criterion));
  // One past the last state is where a reader that goes piece by piece ends up.
  if (request.first_state() != solved.revision->model.mdp().state_count()) {
    BELLMAN_RETURN_IF_ERROR(CheckState(solved.revision->model, request.first_state()));
  }
  return SendSolved<v1::ReadResultResponse>(call, solved, request.output(), request.first_state());
}

}  // namespace bellman::rpc
