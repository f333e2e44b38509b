#include "server/graph/reachability.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/base/parallel.h"
#include "server/graph/end_components.h"
#include "server/graph/for_each_choice.h"
#include "server/graph/predecessors.h"
#include "server/graph/sources.h"

namespace bellman {
namespace {

int32_t NearestChoice(const Mdp& mdp, StateId state, const std::vector<uint32_t>& distance,
                      const ChoiceSet* allowed) {
  int32_t nearest = kNoChoice;
  double least = kInfinity;
  ForEachChoice(mdp, state, [&](const Move& move) {
    if (allowed != nullptr && (*allowed)[move.number] == 0) return;
    double mean = 0;
    uint32_t closest = Sources::kUnreached;
    for (uint32_t i = 0; i < move.row.size; ++i) {
      mean += move.row.probability[i] * distance[move.row.next[i]];
      closest = std::min(closest, distance[move.row.next[i]]);
    }
    if (closest < distance[state] && mean < least) {
      least = mean;
      nearest = static_cast<int32_t>(move.choice);
    }
  });
  return nearest;
}

// Spreads loss backwards from `lost`. A state is lost once each of its `exits` can lead to a lost
// state; the states of one of `groups` pool their exits, and are lost together.
StateSet Survivors(const Mdp& mdp, std::vector<StateId> lost, ChoiceSet exits,
                   const Components& groups) {
  const auto grouped = [&](StateId state) {
    return groups.size() > 0 && groups.of[state] != Components::kNone;
  };
  const auto leader = [&](StateId s) { return grouped(s) ? groups[groups.of[s]][0] : s; };
  const auto lose = [&](StateId state) {
    if (!grouped(state)) return lost.push_back(state);
    const std::span members = groups[groups.of[state]];
    lost.insert(lost.end(), members.begin(), members.end());
  };
  const Predecessors predecessors(mdp, exits);
  std::vector<uint32_t> exits_left(mdp.state_count(), 0);
  ForEachChoice(mdp,
                [&](const Move& move) { exits_left[leader(move.state)] += exits[move.number]; });
  for (uint32_t group = 0; group < groups.size(); ++group) {
    if (exits_left[groups[group][0]] == 0) lose(groups[group][0]);
  }
  StateSet survivors(size_t{mdp.end()} + 1, 1);
  for (size_t head = 0; head < lost.size(); ++head) {
    PollCancellation(head);
    survivors[lost[head]] = 0;
    for (const uint32_t choice : predecessors[lost[head]]) {
      const StateId state = predecessors.owner(choice);
      if (std::exchange(exits[choice], 0) != 0 && --exits_left[leader(state)] == 0) lose(state);
    }
  }
  return survivors;
}

bool RunsNoRisk(const Mdp& mdp, const Attractor& attractor) {
  if (attractor.everywhere() && (attractor.states.back() != 0 || !mdp.has_end_outcomes()))
    return true;
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    PollCancellation(state);
    if (attractor.choice[state] == kNoChoice) continue;
    const Row row = mdp.choices(state).row(attractor.choice[state]);
    const auto lost = [&](StateId next) { return attractor.states[next] == 0; };
    if (std::any_of(row.next, row.next + row.size, lost)) return false;
  }
  return true;
}

}  // namespace

StateSet TerminalStates(const Mdp& mdp) {
  StateSet terminal(size_t{mdp.end()} + 1);
  for (StateId state = 0; state <= mdp.end(); ++state)
    terminal[state] = mdp.terminal(state) ? 1 : 0;
  return terminal;
}

bool Attractor::everywhere() const {
  return std::find(states.begin(), states.end() - 1, 0) == states.end() - 1;
}

Attractor CanReach(const Mdp& mdp, const StateSet& target, const ChoiceSet* allowed) {
  const std::vector<uint32_t> distance = Sources(mdp, allowed).MovesTo(target);
  Attractor attractor{target, ChoiceVector(mdp.state_count(), kNoChoice)};
  ParallelRanges(mdp.state_count(), kBlockStates, [&](size_t first, size_t last) {
    for (auto state = static_cast<StateId>(first); state < last; ++state) {
      if (distance[state] == 0 || distance[state] == Sources::kUnreached) continue;
      attractor.states[state] = 1;
      attractor.choice[state] = NearestChoice(mdp, state, distance, allowed);
    }
  });
  return attractor;
}

// Once each end component counts as one state, no policy can wander for ever, so reaching the
// target is the same as avoiding the places that have no way on.
Attractor CanSurelyReach(const Mdp& mdp, const StateSet& target) {
  if (Attractor hopeful = CanReach(mdp, target); RunsNoRisk(mdp, hopeful)) return hopeful;
  ChoiceSet exits = ChoicesWhere(mdp, [&](const Move& move) { return target[move.state] == 0; });
  const EndComponents loops = MaximalEndComponents(mdp, exits);
  for (size_t choice = 0; choice < exits.size(); ++choice) exits[choice] -= loops.inside[choice];
  std::vector<StateId> stuck;
  for (StateId state = 0; state <= mdp.end(); ++state) {
    if (target[state] == 0 && mdp.terminal(state)) stuck.push_back(state);
  }
  const StateSet safe = Survivors(mdp, std::move(stuck), std::move(exits), loops.sets);
  const ChoiceSet staying = ChoicesWhere(mdp, [&](const Move& move) { return move.StaysIn(safe); });
  return CanReach(mdp, target, &staying);
}

StateSet CanAvoid(const Mdp& mdp, std::span<const StateId> dangers) {
  return Survivors(mdp, {dangers.begin(), dangers.end()}, ChoiceSet(mdp.choice_count(), 1), {});
}

}  // namespace bellman
