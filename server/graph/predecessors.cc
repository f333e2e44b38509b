#include "server/graph/predecessors.h"

#include <numeric>

#include "server/graph/for_each_choice.h"

namespace bellman {

Predecessors::Predecessors(const Mdp& mdp, const ChoiceSet* allowed) : owner_(mdp.choice_count()) {
  const auto counts = [&](const Move& move) {
    return allowed == nullptr || (*allowed)[move.number] != 0;
  };
  Buffer<uint64_t>& begin = choices_.begin;
  begin.assign(size_t{mdp.end()} + 2, 0);
  ForEachChoice(mdp, [&](const Move& move) {
    owner_[move.number] = move.state;
    if (!counts(move)) return;
    for (const StateId next : move.next()) ++begin[next];
  });
  std::inclusive_scan(begin.begin(), begin.end(), begin.begin());
  choices_.target.resize(begin.back());
  // The first few states may write all over this, and meet every page fault between two polls.
  ParallelRanges(begin.back(), size_t{1} << 19, [&](size_t first, size_t last) {
    for (size_t at = first; at < last; at += 1024) choices_.target[at] = 0;
  });
  ForEachChoice(mdp, [&](const Move& move) {
    if (!counts(move)) return;
    for (const StateId next : move.next()) choices_.target[--begin[next]] = move.number;
  });
}

}  // namespace bellman
