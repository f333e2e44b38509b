#include "server/rpc/encode.h"

#include <algorithm>
#include <span>

namespace bellman::rpc {
namespace {

void EncodeCell(const CellKind& kind, v1::CellKind& message) {
  message.set_wall(kind.wall);
  message.set_start(kind.start);
  message.set_arrival_reward(kind.arrival_reward);
  if (kind.terminal_value) message.set_terminal_value(*kind.terminal_value);
  message.set_label(kind.label);
  message.set_water(kind.water);
}

v1::StopReason EncodeReason(StopReason reason) {
  switch (reason) {
    case StopReason::kToleranceMet:
      return v1::STOP_REASON_TOLERANCE_MET;
    case StopReason::kSmallChange:
      return v1::STOP_REASON_SMALL_CHANGE;
    case StopReason::kSweepsDone:
      return v1::STOP_REASON_SWEEPS_DONE;
    case StopReason::kTimeLimit:
      return v1::STOP_REASON_TIME_LIMIT;
    case StopReason::kIterationLimit:
      return v1::STOP_REASON_ITERATION_LIMIT;
    case StopReason::kRounding:
      return v1::STOP_REASON_ROUNDING;
  }
  return v1::STOP_REASON_UNSPECIFIED;
}

// All of a result but its long lists.
void EncodeOutcome(const Solved& solved, v1::Result& message) {
  const Model& model = solved.revision->model;
  const Solution& solution = solved.solution;
  message.set_converged(solution.converged);
  message.set_stop_reason(EncodeReason(solution.stop_reason));
  message.set_error_bound(solution.error_bound);
  message.set_policy_loss_bound(solution.policy_loss_bound);
  message.set_tolerance(solution.tolerance);
  message.set_iterations(solution.iterations);
  message.set_method(solution.method);
  message.set_seconds(solution.seconds);
  rpc::Encode(solution.criterion, *message.mutable_criterion());
  message.set_revision(solved.revision->number);
  if (solved.start_value) message.set_start_value(*solved.start_value);
  message.set_infinite_state_count(solved.infinite_state_count);
  for (const InfiniteLoop& loop : solution.infinite_loops) {
    v1::InfiniteLoop& added = *message.add_infinite_loops();
    added.set_value(loop.value);
    for (const StateId state : loop.states) added.add_states(model.StateName(state));
    added.set_state_count(loop.state_count);
  }
  message.set_warm_start(solution.warm_start);
  message.set_changed_state_count(solved.changed_states.size());
}

}  // namespace

void Encode(const Criterion& criterion, v1::Criterion& message) {
  if (criterion.discount) message.set_discount(*criterion.discount);
  if (criterion.horizon) message.set_horizon(*criterion.horizon);
  message.set_average(criterion.average);
  message.set_reach(criterion.reach);
  message.set_until(criterion.until);
  if (criterion.minimize) message.set_minimize(*criterion.minimize);
}

void Encode(const Grid& grid, v1::Grid& message) {
  message.mutable_rows()->Add(grid.rows.begin(), grid.rows.end());
  for (const auto& [symbol, kind] : grid.legend)
    EncodeCell(kind, (*message.mutable_legend())[symbol]);
  for (const auto& [cell, kind] : grid.cells) EncodeCell(kind, (*message.mutable_cells())[cell]);
  message.set_slip(grid.slip);
  message.set_step_reward(grid.step_reward);
  message.set_diagonals(grid.diagonals);
}

void Encode(const Progress& progress, v1::Progress& message) {
  message.set_iteration(progress.iteration);
  message.set_error_bound(progress.error_bound);
  message.set_largest_change(progress.largest_change);
  message.set_changed_actions(progress.changed_actions);
  message.set_seconds(progress.seconds);
  if (progress.fraction) message.set_fraction(*progress.fraction);
  if (progress.true_error) message.set_true_error(*progress.true_error);
  if (progress.rate) message.set_rate(*progress.rate);
}

void Encode(const Solved& solved, v1::Result& message) {
  constexpr size_t kMaxSteps = 20'000;
  constexpr size_t kMaxChangedStates = 100'000;
  EncodeOutcome(solved, message);
  const std::vector<Progress>& history = solved.solution.history;
  for (size_t i = 0; i < history.size(); ++i) {
    if (i < kMaxSteps || i + 1 == history.size()) Encode(history[i], *message.add_history());
  }
  const auto changed = std::span(solved.changed_states)
                           .first(std::min(solved.changed_states.size(), kMaxChangedStates));
  message.mutable_changed_states()->Add(changed.begin(), changed.end());
}

void Encode(const SessionInfo& info, const Solved* solved, v1::Session& message) {
  message.set_name(info.name);
  message.set_revision(info.revision);
  if (solved != nullptr) EncodeOutcome(*solved, *message.mutable_solution());

  const ModelSummary& model = info.model;
  v1::ModelSummary& summary = *message.mutable_model();
  Encode(info.criterion, *summary.mutable_criterion());
  summary.set_state_count(model.state_count);
  summary.set_choice_count(model.choice_count);
  summary.set_transition_count(model.transition_count);
  summary.set_terminal_count(model.terminal_count);
  for (const std::string& name : model.terminal_states) summary.add_terminal_states(name);
  summary.set_rescaled_row_count(model.rescaled_row_count);
  summary.set_unavailable_choice_count(model.unavailable_choice_count);
  summary.set_dead_end_count(model.dead_end_count);
  for (const std::string& label : model.labels) summary.add_labels(label);
  summary.set_has_start(model.has_start);
  summary.set_memory_bytes(model.memory_bytes);
  summary.set_grid_width(model.grid_width);
  summary.set_wall_count(model.wall_count);
}

}  // namespace bellman::rpc
