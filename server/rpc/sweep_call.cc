#include <fmt/core.h>

#include <cmath>

#include "server/model/faults.h"
#include "server/model/limits.h"
#include "server/model/quote.h"
#include "server/rpc/decode.h"
#include "server/rpc/handlers.h"
#include "server/rpc/long_call.h"
#include "server/solve/sweep.h"

namespace bellman::rpc {
namespace {

absl::Status SetValue(const Model& model, StateId state, double value,
                      std::vector<double>& values) {
  if (!(std::abs(value) <= kMaxMagnitude)) {
    return Invalid("the value of state {} is {}, and must be a number no larger than {}",
                   Quote(model.StateName(state)), value, kMaxMagnitude);
  }
  values[state] = value;
  return absl::OkStatus();
}

absl::StatusOr<std::vector<double>> FirstValues(const v1::SweepRequest& request, const Job& job) {
  const Model& model = job.model();
  const StateId count = model.mdp().state_count();
  std::vector<double> values =
      request.reset_values() ? std::vector<double>() : job.working_values();
  if (request.values().empty() && request.named_values().empty()) return values;

  values.resize(count);
  if (!request.values().empty() && Span(request.values()).size() != count) {
    return Invalid("values has {} entries, and the model has {} states", request.values_size(),
                   count);
  }
  for (int state = 0; state < request.values_size(); ++state) {
    BELLMAN_RETURN_IF_ERROR(SetValue(model, state, request.values(state), values));
  }
  for (const auto& [name, value] : request.named_values()) {
    BELLMAN_ASSIGN_OR_RETURN(const StateId state, model.FindState(name));
    BELLMAN_RETURN_IF_ERROR(SetValue(model, state, value, values));
  }
  return values;
}

absl::StatusOr<SweepOptions> DecodeOptions(const v1::SweepRequest& request, const Model& model) {
  constexpr int kMaxSnapshots = 64;
  SweepOptions options{.count = request.has_count() ? request.count() : 1,
                       .in_place = request.in_place(),
                       .true_error = request.true_error()};
  for (const std::string& name : request.states()) {
    BELLMAN_ASSIGN_OR_RETURN(options.states.emplace_back(), model.FindState(name));
  }
  if (request.snapshots_size() > kMaxSnapshots) {
    return absl::ResourceExhaustedError(fmt::format("{} snapshots were asked for; the limit is {}",
                                                    request.snapshots_size(), kMaxSnapshots));
  }
  for (const uint64_t sweep : request.snapshots()) {
    if (sweep < 1 || sweep > options.count) {
      return Invalid("a snapshot is after sweep {}, but the sweeps are 1 to {}", sweep,
                     options.count);
    }
    options.snapshots.push_back(sweep);
  }
  return options;
}

void SendSnapshot(Call& call, const Model& model, SweepResult::Snapshot snapshot,
                  v1::Output output) {
  Solution figures;
  figures.values = std::move(snapshot.values);
  figures.choice = std::move(snapshot.choice);
  output.clear_runner_up();
  output.clear_ties();
  v1::SweepResponse response;
  for (StatePieces pieces(model, figures, output); pieces.Next(*response.mutable_states());) {
    response.mutable_states()->set_sweep(snapshot.sweep);
    call.Write(response);
  }
}

void SendUpdate(Call& call, const Solved& solved, const SweepResult::Update& update) {
  const Model& model = solved.revision->model;
  StateDetail detail{.state = update.state, .value = update.value};
  if (update.choice != kNoChoice) detail.action = model.Action(update.state, update.choice);
  for (uint32_t choice = 0; choice < update.q_values.size(); ++choice) {
    detail.action_values.push_back({model.Action(update.state, choice), update.q_values[choice]});
  }
  v1::SweepResponse response;
  Encode(model, detail, solved.solution.criterion.sign(), *response.mutable_update());
  call.Write(response);
}

}  // namespace

absl::Status Sweep(Sessions& sessions, const v1::SweepRequest& request, Call& call) {
  SweepResult swept;
  std::shared_ptr<const Solved> solved;
  std::shared_ptr<Reservation> memory;
  auto work = [&](Job& job) -> absl::Status {
    const Model& model = job.model();
    BELLMAN_ASSIGN_OR_RETURN(const Criterion criterion,
                             ResolveCriterion(model, Decode(request.criterion())));
    BELLMAN_RETURN_IF_ERROR(CheckOutput(request.output(), criterion));
    BELLMAN_ASSIGN_OR_RETURN(const std::optional<Policy> policy,
                             FindPolicy(model, request.has_policy(), request.policy()));
    BELLMAN_ASSIGN_OR_RETURN(SweepOptions options, DecodeOptions(request, model));
    if (policy) options.policy = &*policy;
    BELLMAN_ASSIGN_OR_RETURN(std::vector<double> values, FirstValues(request, job));
    BELLMAN_ASSIGN_OR_RETURN(swept, bellman::Sweep(model, criterion, std::move(values), options,
                                                   Decode(request.limits()), job.control()));
    job.set_working_values(swept.solution.values);
    solved = job.Answer(std::move(swept.solution));
    memory = job.memory();
    return absl::OkStatus();
  };
  BELLMAN_RETURN_IF_ERROR(
      RunJob<v1::SweepResponse>(sessions, request, call, {.writes = true}, work));

  for (SweepResult::Snapshot& snapshot : swept.snapshots) {
    SendSnapshot(call, solved->revision->model, std::move(snapshot), request.output());
  }
  for (const SweepResult::Update& update : swept.updates) SendUpdate(call, *solved, update);
  return SendSolved<v1::SweepResponse>(call, *solved, request.output());
}

}  // namespace bellman::rpc
