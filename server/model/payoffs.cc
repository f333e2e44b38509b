#include "server/model/payoffs.h"

namespace bellman {

std::optional<double> Payoffs::Stop(StateId state) const {
  const Mdp& mdp = model_->mdp();
  if (IsGoal(state)) return counts_rewards() ? mdp.terminal_value(state) : 1;
  if (!mdp.terminal(state)) return std::nullopt;
  if (!counts_rewards()) return 0;
  if (model_->IsDeadEnd(state) || model_->IsWall(state)) return worst();
  if (!label_.empty()) return kInfinity;
  return criterion_->average ? 0 : mdp.terminal_value(state);
}

double Payoffs::End(StateId arrival) const {
  if (label_.empty()) return 0;
  const bool arrived = label_ == kTerminalLabel || IsGoal(arrival);
  if (counts_rewards()) return arrived ? 0 : kInfinity;
  return arrived ? 1 : 0;
}

}  // namespace bellman
