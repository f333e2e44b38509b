#include "server/rpc/state_pieces.h"

#include <fmt/core.h>

#include "server/model/faults.h"
#include "server/rpc/encode.h"

namespace bellman::rpc {
namespace {

constexpr uint32_t kMaxStatesNamedByDefault = 10'000;

size_t AddName(std::string name, google::protobuf::RepeatedPtrField<std::string>& names) {
  constexpr size_t kFraming = 3;
  const size_t bytes = name.size() + kFraming;
  names.Add(std::move(name));
  return bytes;
}

}  // namespace

absl::Status CheckStage(uint32_t stage, const Criterion& criterion) {
  if (stage == 0 || stage < criterion.horizon.value_or(0)) return absl::OkStatus();
  return absl::InvalidArgumentError(
      criterion.horizon
          ? fmt::format("stage is {}, and must be below the horizon, {}", stage, *criterion.horizon)
          : fmt::format("stage is {}, but only a solution with a horizon has stages", stage));
}

absl::Status CheckOutput(const v1::Output& output, const Criterion& criterion) {
  if (!v1::View_IsValid(output.view())) {
    return Invalid("output.view is {}, which is no View", static_cast<int>(output.view()));
  }
  if (output.stage() != 0 && (output.runner_up() || output.ties())) {
    return absl::InvalidArgumentError("runners-up and ties are known for stage 0 only");
  }
  return CheckStage(output.stage(), criterion);
}

StatePieces::StatePieces(const Model& model, const Solution& solution, const v1::Output& output,
                         StateId first)
    : model_(model),
      solution_(solution),
      output_(output),
      names_(output.view() == v1::VIEW_NAMES ||
             (output.view() == v1::VIEW_UNSPECIFIED &&
              model.mdp().state_count() - model.wall_count() <= kMaxStatesNamedByDefault)),
      state_(first),
      left_(output.limit() != 0 ? output.limit() : model.mdp().state_count()) {
  if (output.view() == v1::VIEW_NONE) left_ = 0;
}

bool StatePieces::Next(v1::StateValues& piece) {
  piece.Clear();
  if (solution_.stochastic) {
    piece.set_action_is("likeliest");
  } else if (!solution_.later_stages.changes.empty()) {
    piece.set_action_is(fmt::format("stage {}", output_.stage()));
  }
  const bool walls = model_.wall_count() != 0;
  const bool alternatives = output_.runner_up() || output_.ties();
  const StateId end = model_.mdp().state_count();
  for (size_t bytes = 0; bytes < kPieceBytes && left_ > 0 && state_ < end; ++state_) {
    if (walls && model_.IsWall(state_)) continue;
    bytes += AddState(piece);
    if (alternatives) bytes += AddAlternatives(piece);
    --left_;
  }
  return piece.states_size() > 0;
}

size_t StatePieces::AddState(v1::StateValues& piece) {
  const int32_t choice = output_.stage() == 0 ? solution_.choice[state_]
                                              : ChoiceAt(solution_, state_, output_.stage());
  const bool acts = choice != kNoChoice;
  const int32_t action = acts ? static_cast<int32_t>(model_.Action(state_, choice)) : -1;
  piece.add_states(state_);
  piece.add_values(solution_.values[state_]);
  piece.add_positions(acts ? static_cast<int32_t>(model_.Position(state_, choice)) : -1);
  piece.add_actions(action);
  size_t bytes = 3 * sizeof(int32_t) + sizeof(double);
  if (!solution_.biases.empty()) {
    piece.add_biases(solution_.biases[state_]);
    bytes += sizeof(double);
  }
  if (names_) {
    bytes += AddName(model_.StateName(state_), *piece.mutable_state_names());
    bytes += AddName(acts ? model_.ActionName(action) : "", *piece.mutable_action_names());
  }
  return bytes;
}

size_t StatePieces::AddAlternatives(v1::StateValues& piece) {
  FindAlternatives(model_, solution_, state_, alternatives_);
  size_t bytes = 2 * sizeof(int32_t) + sizeof(double);
  if (output_.runner_up()) {
    const std::optional<uint32_t> second = alternatives_.runner_up;
    piece.add_runner_up_actions(second ? static_cast<int32_t>(*second) : -1);
    piece.add_gaps(alternatives_.gap);
    if (names_) {
      bytes += AddName(second ? model_.ActionName(*second) : "", *piece.mutable_runner_up_names());
    }
  }
  if (output_.ties()) {
    uint32_t count = 0;
    for (; count < alternatives_.tied.size() && bytes < 2 * kPieceBytes; ++count) {
      const uint32_t action = alternatives_.tied[count];
      piece.add_tied_actions(action);
      bytes += sizeof(action);
      if (names_) bytes += AddName(model_.ActionName(action), *piece.mutable_tied_names());
    }
    piece.add_tie_counts(count);
  }
  return bytes;
}

}  // namespace bellman::rpc
