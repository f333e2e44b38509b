#include "server/graph/sure_ways.h"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "server/graph/end_components.h"
#include "server/graph/fewest_moves.h"
#include "server/graph/for_each_choice.h"
#include "server/graph/submodels.h"

namespace bellman {
namespace {

// Spreads loss backwards. A state is lost once each of its `exits` can lead to a lost state, and
// those exits are removed. The states of one of `groups` pool their exits, and are lost together.
class Losses {
 public:
  Losses(const Mdp& mdp, const Predecessors& predecessors, ChoiceSet& exits, Components groups = {})
      : predecessors_(predecessors),
        exits_(exits),
        groups_(std::move(groups)),
        exits_left_(size_t{mdp.end()} + 1, 0) {
    ParallelRanges(mdp.state_count(), size_t{4} * kBlockStates, [&](size_t first, size_t last) {
      const uint8_t* exit = exits.data() + mdp.first_choice(static_cast<StateId>(first));
      for (auto state = static_cast<StateId>(first); state < last; ++state) {
        const uint32_t size = mdp.choices(state).size();
        exits_left_[state] = std::accumulate(exit, exit + size, 0U);
        exit += size;
      }
    });
    for (uint32_t group = 0; group < groups_.size(); ++group) {
      const StateId leader = groups_[group][0];
      for (const StateId state : groups_[group].subspan(1))
        exits_left_[leader] += exits_left_[state];
      if (exits_left_[leader] == 0) Lose(leader);
    }
  }

  void Lose(StateId state) {
    const auto members = Grouped(state) ? groups_[groups_.of[state]] : std::span(&state, 1);
    lost_.insert(lost_.end(), members.begin(), members.end());
  }

  // Returns the states that were lost since the last call.
  std::vector<StateId> Spread() {
    for (size_t head = 0; head < lost_.size(); ++head) {
      PollCancellation(head);
      for (const uint32_t choice : predecessors_[lost_[head]]) {
        if (std::exchange(exits_[choice], 0) == 0) continue;
        const StateId state = predecessors_.owner(choice);
        if (--exits_left_[Grouped(state) ? groups_[groups_.of[state]][0] : state] == 0) Lose(state);
      }
    }
    return std::exchange(lost_, {});
  }

  bool HasExit(StateId state) const { return exits_left_[state] > 0; }

 private:
  bool Grouped(StateId state) const {
    return groups_.size() > 0 && groups_.of[state] != Components::kNone;
  }

  const Predecessors& predecessors_;
  ChoiceSet& exits_;
  Components groups_;
  std::vector<uint32_t> exits_left_;
  std::vector<StateId> lost_;
};

// Once each end component counts as one state, no policy can wander for ever, so reaching the
// target is the same as avoiding the components that have no way on.
std::vector<StateId> Doomed(const Mdp& mdp, const Predecessors& predecessors, ChoiceSet choices) {
  EndComponents loops = MaximalEndComponents(mdp, choices);
  for (size_t choice = 0; choice < choices.size(); ++choice)
    choices[choice] -= loops.inside[choice];
  return Losses(mdp, predecessors, choices, std::move(loops.sets)).Spread();
}

// Puts the moves right around the newly `lost` states. Gives up if the change spreads far, as it
// does where more states have been cut off, whose counts rise for ever.
bool MendMoves(const Mdp& mdp, const std::vector<StateId>& lost, SureWays& ways) {
  std::deque<StateId> doubtful;
  uint64_t work = 0;
  const auto raise = [&](StateId state, uint32_t moves) {
    const uint32_t further = std::exchange(ways.moves[state], moves) + 1;
    work += ways.predecessors[state].size();
    StateId last = mdp.end();
    for (const uint32_t choice : ways.predecessors[state]) {
      const StateId source = ways.predecessors.owner(choice);
      const bool may_change = moves == kUnreached || ways.moves[source] == further;
      if (may_change && source != last) doubtful.push_back(last = source);
    }
  };
  for (const StateId state : lost) raise(state, kUnreached);
  for (; !doubtful.empty(); doubtful.pop_front()) {
    if (work > ways.predecessors.graph().target.size() / 2) return false;
    const StateId state = doubtful.front();
    if (!ways.Travels(state)) continue;
    uint32_t nearest = kUnreached;
    ForEachChoice(mdp, state, [&](const Move& move) {
      work += move.row.size;
      if (ways.choices[move.number] == 0) return;
      for (const StateId next : move.next()) nearest = std::min(nearest, ways.moves[next]);
    });
    if (nearest >= ways.moves[state]) raise(state, nearest + 1);
  }
  return true;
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

// Each round loses the states that are cut off, and with them choices of others. A ladder would
// lose one rung a round, so after a few rounds the end components settle the matter.
SureWays::SureWays(const Mdp& mdp, ChoiceSet allowed, const StateSet& target)
    : choices(ChoicesOutside(mdp, target, std::move(allowed))), predecessors(mdp, choices) {
  constexpr int kPlainRounds = 4;
  Losses losses(mdp, predecessors, choices);
  for (StateId state = 0; state <= mdp.end(); ++state) {
    if (target[state] == 0 && !losses.HasExit(state)) losses.Lose(state);
  }
  const auto follow = [&](uint32_t choice, const auto& reach) {
    reach(predecessors.owner(choice), choices[choice]);
  };
  losses.Spread();
  for (int round = 1;; ++round) {
    moves = FewestMoves(predecessors.graph(), target, follow);
    std::vector<StateId> cut_off;
    for (StateId state = 0; state < mdp.state_count(); ++state) {
      if (moves[state] == kUnreached && losses.HasExit(state)) cut_off.push_back(state);
    }
    if (cut_off.empty()) return;
    if (round == kPlainRounds) cut_off = Doomed(mdp, predecessors, choices);
    for (const StateId state : cut_off) losses.Lose(state);
    if (MendMoves(mdp, losses.Spread(), *this)) return;
  }
}

StateId SureWays::CountTravellers() const {
  StateId count = 0;
  for (StateId state = 0; state < moves.size(); ++state) count += Travels(state) ? 1 : 0;
  return count;
}

Attractor CanSurelyReach(const Mdp& mdp, const StateSet& target) {
  if (Attractor hopeful = CanReach(mdp, target); RunsNoRisk(mdp, hopeful)) return hopeful;
  const SureWays ways(mdp, ChoiceSet(mdp.choice_count(), 1), target);
  return Nearer(mdp, ways.moves, &ways.choices);
}

StateSet CanAvoid(const Mdp& mdp, std::span<const StateId> dangers) {
  ChoiceSet choices(mdp.choice_count(), 1);
  const Predecessors predecessors(mdp, choices);
  Losses losses(mdp, predecessors, choices);
  for (const StateId state : dangers) losses.Lose(state);
  StateSet safe(size_t{mdp.end()} + 1, 1);
  for (const StateId state : losses.Spread()) safe[state] = 0;
  return safe;
}

}  // namespace bellman
