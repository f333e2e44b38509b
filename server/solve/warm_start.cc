#include "server/solve/warm_start.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "server/graph/for_each_choice.h"

namespace bellman {
namespace {

bool SameKind(Criterion earlier, const Criterion& now) {
  earlier.discount = now.discount;
  return earlier == now && !now.horizon && !now.average;
}

int32_t SameAction(const WarmStart& warm, const Model& model, StateId state) {
  const int32_t earlier = warm.solution->choice[state];
  if (earlier == kNoChoice) return kNoChoice;
  const uint32_t action = warm.model->Action(state, earlier);
  for (uint32_t choice = 0; choice < model.mdp().choices(state).size(); ++choice) {
    if (model.Action(state, choice) == action) return static_cast<int32_t>(choice);
  }
  return kNoChoice;
}

}  // namespace

void StartFrom(const WarmStart& warm, const Model& model, const Criterion& criterion,
               const Question& question, Request& request) {
  const Solution& earlier = *warm.solution;
  const Mdp& mdp = question.problem.mdp;
  if (!SameKind(earlier.criterion, criterion) ||
      earlier.values.size() != model.mdp().state_count()) {
    return;
  }
  request.warm = true;
  request.was_finite = std::ranges::none_of(earlier.values, [](double v) { return std::isinf(v); });
  request.hints = earlier.hints;
  request.values = ConstantValues(question.problem, 0);
  request.choice.assign(mdp.state_count(), kNoChoice);
  std::vector<StateId> unknown;
  for (StateId state = 0; state < earlier.values.size(); ++state) {
    if (mdp.terminal(state)) continue;
    const size_t block = BlockOf(state);
    const bool same = warm.model->mdp().blocks()[block].moves == model.mdp().blocks()[block].moves;
    request.choice[state] = same ? earlier.choice[state] : SameAction(warm, model, state);
    if (earlier.choice[state] != kNoChoice && std::isfinite(earlier.values[state])) {
      request.values[state] = criterion.sign() * earlier.values[state];
    } else {
      unknown.push_back(state);
    }
  }
  // Too low a guess is soon put right; too high a one draws its neighbours in.
  const double lowest = std::ranges::min(request.values);
  for (const StateId state : unknown) request.values[state] = lowest;
}

}  // namespace bellman
