#include "server/graph/numbered_blocks.h"

#include <algorithm>
#include <cstdint>

#include "server/base/parallel.h"
#include "server/graph/for_each_choice.h"

namespace bellman {
namespace {

constexpr uint32_t kLongestRun = 1024;
constexpr double kMostRunEntries = 65'536;

// Ranks count states from the end that moves lead towards.
template <bool kUpwards>
class RunFinder {
 public:
  explicit RunFinder(const Mdp& mdp) : mdp_(mdp), last_(static_cast<int64_t>(mdp.end()) - 1) {}

  std::optional<Components> Find() {
    const double longest = std::min<double>(kLongestRun, kMostRunEntries / EntriesPerState(mdp_));
    Components blocks;
    uint32_t first = 0;
    uint32_t farthest = 0;
    for (uint32_t rank = 0; rank <= last_; ++rank) {
      if (rank == reach_.size()) LookAhead();
      farthest = std::max(farthest, reach_[rank]);
      if (farthest - first >= longest) return std::nullopt;
      if (!mdp_.terminal(Flip(rank))) blocks.states.push_back(Flip(rank));
      if (farthest > rank) continue;
      first = rank + 1;
      if (blocks.states.size() > blocks.begin.back()) blocks.begin.push_back(blocks.states.size());
    }
    blocks.of.assign(size_t{mdp_.end()} + 1, Components::kNone);
    for (uint32_t block = 0; block < blocks.size(); ++block) {
      for (const StateId state : blocks[block]) blocks.of[state] = block;
    }
    return blocks;
  }

 private:
  // Between a state and its rank, both ways.
  int64_t Flip(int64_t number) const { return kUpwards ? last_ - number : number; }

  // In ever longer stretches, so that giving up early is cheap.
  void LookAhead() {
    const size_t first = reach_.size();
    reach_.resize(std::min<size_t>(mdp_.end(), (4 * first) + 1));
    ParallelRanges(reach_.size() - first, kBlockStates, [&](size_t from, size_t to) {
      for (size_t i = from; i < to; ++i) {
        const auto rank = static_cast<uint32_t>(first + (kUpwards ? from + to - 1 - i : i));
        reach_[rank] = Reach(rank);
      }
    });
  }

  // The highest rank among a state and its non-terminal successors, or somewhat more.
  uint32_t Reach(uint32_t rank) const {
    const auto state = static_cast<StateId>(Flip(rank));
    const Choices choices = mdp_.choices(state);
    auto extreme = static_cast<int32_t>(state);
    const auto include = [&](const StateId* next, const StateId* last) {
      for (; next < last; ++next) {
        const auto to = static_cast<int32_t>(*next);
        extreme = kUpwards ? std::min(extreme, to) : std::max(extreme, to);
      }
    };
    if (!choices.empty() && mdp_.blocks()[BlockOf(state)].moves->shared_row.empty()) {
      const Row last = choices.row(choices.size() - 1);
      include(choices.row(0).next, last.next + last.size);
    } else {
      ForEachChoice(mdp_, state, [&](const Move& move) {
        include(move.row.next, move.row.next + move.row.size);
      });
    }
    if (!mdp_.terminal(extreme)) return static_cast<uint32_t>(Flip(extreme));
    int64_t reach = rank;
    ForEachChoice(mdp_, state, [&](const Move& move) {
      for (const StateId next : move.next()) {
        if (Flip(next) > reach && !mdp_.terminal(next)) reach = Flip(next);
      }
    });
    return static_cast<uint32_t>(reach);
  }

  const Mdp& mdp_;
  int64_t last_;
  Buffer<uint32_t> reach_;
};

}  // namespace

double EntriesPerState(const Mdp& mdp) {
  const double entries = mdp.shared_rows()
                             ? static_cast<double>(mdp.choice_count()) * mdp.longest_row()
                             : static_cast<double>(mdp.entry_count());
  return 1 + (entries / (mdp.state_count() + 1.0));
}

std::optional<Components> NumberedBlocks(const Mdp& mdp) {
  if (mdp.state_count() < 4 * kLongestRun || mdp.end() > INT32_MAX) return std::nullopt;
  std::optional<Components> blocks = RunFinder<true>(mdp).Find();
  return blocks ? blocks : RunFinder<false>(mdp).Find();
}

}  // namespace bellman
