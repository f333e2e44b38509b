#include <fmt/core.h>

#include <algorithm>

#include "server/rpc/decode.h"
#include "server/rpc/handlers.h"
#include "server/rpc/long_call.h"

namespace bellman::rpc {
namespace {

// What a simulation follows, kept for replaying its first episodes.
struct Episodes {
  Snapshot snapshot;
  std::optional<Policy> policy = {};  // nothing for the published one
  Criterion criterion = {};
  SimulateOptions options = {};

  const Model& model() const { return snapshot.revision->model; }
  PolicyView view() const {
    if (policy) return PolicyView(*policy);
    return {snapshot.solved->solution.choice, snapshot.solved->solution.later_stages};
  }
};

// Nothing if the published policy is to be followed.
absl::StatusOr<std::optional<Policy>> PolicyToFollow(const v1::SimulateRequest& request,
                                                     const Snapshot& snapshot) {
  const Model& model = snapshot.revision->model;
  const Solved* solved = snapshot.solved.get();
  if (request.has_policy() ||
      (solved != nullptr && solved->revision->number == snapshot.revision->number)) {
    return FindPolicy(model, request.has_policy(), request.policy());
  }
  if (absl::StatusOr<Policy> only = ResolvePolicy(model, {}); only.ok()) return only;
  return absl::FailedPreconditionError(
      solved == nullptr
          ? "the session has no solution to follow: solve it, or give a policy"
          : fmt::format("the solution is for revision {}, and the model is at {}: solve it again, "
                        "or give a policy",
                        solved->revision->number, snapshot.revision->number));
}

absl::StatusOr<Episodes> PlanEpisodes(const v1::SimulateRequest& request,
                                      const Snapshot& snapshot) {
  Episodes episodes{snapshot};
  BELLMAN_ASSIGN_OR_RETURN(episodes.policy, PolicyToFollow(request, snapshot));
  const Criterion asked = Decode(request.criterion());
  if (!episodes.policy && asked == Criterion()) {
    episodes.criterion = snapshot.solved->solution.criterion;
  } else {
    BELLMAN_ASSIGN_OR_RETURN(episodes.criterion, ResolveCriterion(episodes.model(), asked));
  }
  SimulateOptions& options = episodes.options;
  BELLMAN_ASSIGN_OR_RETURN(options.start,
                           FindState(episodes.model(), request.has_start(), request.start()));
  if (request.has_episodes()) options.episodes = request.episodes();
  if (request.has_max_steps()) options.max_steps = request.max_steps();
  options.seed = request.seed();
  options.bins = request.bins();
  return episodes;
}

absl::Status SendTrajectories(Call& call, const Episodes& episodes, uint64_t count) {
  constexpr size_t kMovesInPiece = 1000;  // 2 MiB with the longest names
  if (count == 0) return absl::OkStatus();
  const PolicyView policy = episodes.view();
  BELLMAN_ASSIGN_OR_RETURN(Replay replay, Replay::Start(episodes.model(), episodes.criterion,
                                                        policy, episodes.options, count));
  while (const std::optional<Trajectory> piece = replay.Next(kMovesInPiece)) {
    v1::SimulateResponse response;
    Encode(episodes.model(), *piece, *response.mutable_trajectory());
    call.Write(response);
  }
  return absl::OkStatus();
}

void SendShares(Call& call, const Model& model, const std::vector<double>& shares) {
  constexpr int kStatesInPiece = kPieceBytes / (sizeof(StateId) + sizeof(double));
  v1::AnalyzeResponse response;
  v1::StateNumbers& piece = *response.mutable_shares();
  for (StateId state = 0; state < shares.size(); ++state) {
    if (!model.IsWall(state)) {
      piece.add_states(state);
      piece.add_values(shares[state]);
    }
    if (piece.states_size() == kStatesInPiece || state + 1 == shares.size()) {
      call.Write(response);
      piece.Clear();
    }
  }
}

}  // namespace

absl::Status Simulate(Sessions& sessions, const v1::SimulateRequest& request, Call& call) {
  constexpr uint32_t kMaxTrajectories = 100'000;
  if (request.trajectories() > kMaxTrajectories) {
    return absl::ResourceExhaustedError(
        fmt::format("{} trajectories were asked for; the limit is {}", request.trajectories(),
                    kMaxTrajectories));
  }
  Episodes episodes;
  Simulation simulation;
  auto work = [&](Job& job) -> absl::Status {
    BELLMAN_ASSIGN_OR_RETURN(episodes, PlanEpisodes(request, job.snapshot()));
    BELLMAN_ASSIGN_OR_RETURN(simulation,
                             bellman::Simulate(job.model(), episodes.criterion, episodes.view(),
                                               episodes.options, job.control()));
    return absl::OkStatus();
  };
  const JobRequest job{.large = request.episodes() > SimulateOptions().episodes};
  BELLMAN_RETURN_IF_ERROR(RunJob<v1::SimulateResponse>(sessions, request, call, job, work));

  BELLMAN_RETURN_IF_ERROR(SendTrajectories(
      call, episodes, std::min<uint64_t>(request.trajectories(), simulation.episodes)));
  v1::SimulateResponse response;
  Encode(episodes.model(), simulation, *response.mutable_result());
  Encode(episodes.criterion, *response.mutable_result()->mutable_criterion());
  call.WriteLast(response);
  return absl::OkStatus();
}

absl::Status Analyze(Sessions& sessions, const v1::AnalyzeRequest& request, Call& call) {
  Analysis analysis;
  v1::AnalyzeResponse last;
  std::shared_ptr<const Revision> revision;
  std::shared_ptr<Reservation> memory;
  auto work = [&](Job& job) -> absl::Status {
    const Model& model = job.model();
    BELLMAN_ASSIGN_OR_RETURN(const Criterion criterion,
                             ResolveCriterion(model, Decode(request.criterion())));
    BELLMAN_ASSIGN_OR_RETURN(const std::optional<Policy> policy,
                             FindPolicy(model, request.has_policy(), request.policy()));
    AnalyzeOptions options{.policy = policy ? &*policy : nullptr,
                           .published = Published(job.snapshot()),
                           .all_shares = request.all_shares(),
                           .shares_only = request.shares_only()};
    BELLMAN_ASSIGN_OR_RETURN(options.start, FindState(model, request.has_start(), request.start()));
    BELLMAN_ASSIGN_OR_RETURN(options.explain,
                             FindState(model, request.has_explain(), request.explain()));
    BELLMAN_ASSIGN_OR_RETURN(analysis, bellman::Analyze(model, criterion, options,
                                                        Decode(request.limits()), job.control()));
    Encode(model, analysis, criterion.sign(), *last.mutable_result());
    revision = job.snapshot().revision;
    memory = job.memory();
    return absl::OkStatus();
  };
  BELLMAN_RETURN_IF_ERROR(RunJob<v1::AnalyzeResponse>(sessions, request, call, {}, work));
  SendShares(call, revision->model, analysis.all_shares);
  call.WriteLast(last);
  return absl::OkStatus();
}

}  // namespace bellman::rpc
