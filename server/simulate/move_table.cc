#include "server/simulate/move_table.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "server/base/cancellation.h"
#include "server/base/parallel.h"
#include "server/base/status.h"
#include "server/model/faults.h"
#include "server/model/job_memory.h"

namespace bellman {
namespace {

using Node = MoveTable::Node;

// Where a block's part of the table begins, or how large it is.
struct Extent {
  uint64_t slots = 0;
  uint64_t options = 0;
  bool pays = false;
};

// Walks one block's states twice: first to measure their part of the table, then to fill it.
template <bool kFill>
class BlockWalk {
 public:
  BlockWalk(const EpisodeRules& rules, const PolicyView& policy, MoveTable& table, Extent start)
      : rules_(rules), model_(rules.model()), policy_(policy), table_(table), at_(start) {}

  // `shared_first` has the first slot of each shared row, or is empty if none are shared.
  Extent Run(size_t block, std::span<const uint32_t> shared_first) {
    const BlockMoves& moves = *model_.mdp().blocks()[block].moves;
    if (!moves.shared_row.empty() && !shared_first.empty()) {
      shared_row_ = moves.shared_row;
      shared_first_ = shared_first;
    }
    const auto first = static_cast<StateId>(block * kBlockStates);
    for (StateId state = first; state < first + moves.state_count(); ++state) {
      const Node node = StateNode(state);
      if constexpr (kFill) table_.states[state] = node;
    }
    return at_;
  }

 private:
  Node StateNode(StateId state) {
    if (const auto worth = rules_.payoffs().Stop(state)) return {MoveTable::kStops, 0, *worth};
    if (const auto shares = policy_.SharesOf(state); shares.size() > 1) return Mix(state, shares);
    const auto changes = policy_.ChangesOf(state);
    if (!changes.empty()) {
      const Node node{static_cast<uint32_t>(at_.options), MoveTable::kSeveral, 0};
      AddOption(state, policy_.choice[state]);
      for (const StageChanges::Change& change : changes) AddOption(state, change.choice);
      return node;
    }
    if (Idles(state, policy_.choice[state])) return {MoveTable::kIdles, 0, 0};
    return ChoiceNode(state, policy_.choice[state]);
  }

  bool Idles(StateId state, uint32_t choice) const {
    const Choices choices = model_.mdp().choices(state);
    const Row row = choices.row(choice);
    return row.size == 1 && row.next[0] == state && !rules_.criterion().horizon &&
           (choices.reward(choice) == 0 || !rules_.payoffs().counts_rewards());
  }

  Node Mix(StateId state, std::span<const Policy::Share> shares) {
    const auto size = static_cast<uint32_t>(shares.size());
    const Node node{static_cast<uint32_t>(at_.slots), size | MoveTable::kSeveral, 0};
    if constexpr (kFill) {
      const std::span slots(&table_.slots[node.first], size);
      maker_.MakeForShares(shares, slots.data());
      for (Slot& slot : slots) {
        for (uint32_t& result : slot.result) result += static_cast<uint32_t>(at_.options);
      }
    }
    at_.slots += size;
    for (const Policy::Share& share : shares) AddOption(state, share.choice);
    return node;
  }

  void AddOption(StateId state, uint32_t choice) {
    PollCancellation(at_.options);
    const Node node = ChoiceNode(state, choice);
    if constexpr (kFill) table_.options[at_.options] = node;
    ++at_.options;
  }

  Node ChoiceNode(StateId state, uint32_t choice) {
    const Choices choices = model_.mdp().choices(state);
    const Row row = choices.row(choice);
    const bool counts = rules_.payoffs().counts_rewards();
    const auto paid = counts ? model_.OutcomeRewards(state, choice) : std::span<const double>();
    Node node{static_cast<uint32_t>(at_.slots), row.size,
              counts && paid.empty() ? choices.reward(choice) : 0};
    if (!shared_row_.empty() && paid.empty() && !MayEnd(row)) {
      node.first = shared_first_[shared_row_[choices.first() + choice]];
      return node;
    }
    at_.slots += row.size;
    at_.pays |= !paid.empty();
    if constexpr (kFill) {
      if (row.size > kBlockStates) PollCancellation();
      const StateId end = model_.mdp().end();
      maker_.Make({row.probability, row.size}, &table_.slots[node.first]);
      for (size_t i = node.first; i < at_.slots; ++i) {
        std::array<uint32_t, 2>& result = table_.slots[i].result;
        if (!paid.empty()) table_.paid[i] = {paid[result[0]], paid[result[1]]};
        for (uint32_t& entry : result) {
          entry =
              row.next[entry] != end ? row.next[entry] : end + model_.Arrival(state, choice, entry);
        }
      }
    }
    return node;
  }

  bool MayEnd(Row row) const {
    const Mdp& mdp = model_.mdp();
    return mdp.has_end_outcomes() && std::count(row.next, row.next + row.size, mdp.end()) > 0;
  }

  const EpisodeRules& rules_;
  const Model& model_;
  const PolicyView& policy_;
  MoveTable& table_;
  Extent at_;
  std::span<const uint32_t> shared_row_;
  std::span<const uint32_t> shared_first_;
  AliasMaker maker_;
};

// The model's shared rows take the first slots, entry for entry.
void FillSharedRows(const Rows& rows, MoveTable& table) {
  ParallelRanges(rows.size(), 256, [&](size_t first, size_t last) {
    AliasMaker maker;
    for (auto number = static_cast<uint32_t>(first); number < last; ++number) {
      PollCancellation();
      const Row row = rows[number];
      const std::span slots(&table.slots[rows.begin[number]], row.size);
      maker.Make({row.probability, row.size}, slots.data());
      for (Slot& slot : slots) slot.result = {row.next[slot.result[0]], row.next[slot.result[1]]};
    }
  });
}

}  // namespace

absl::StatusOr<MoveTable> MakeMoveTable(const EpisodeRules& rules, const PolicyView& policy,
                                        const Control& control) {
  const Mdp& mdp = rules.model().mdp();
  const Rows* const shared = mdp.shared_rows().get();
  std::span<const uint32_t> shared_first;
  if (shared != nullptr) shared_first = shared->begin;

  MoveTable table;
  std::vector<Extent> extents(mdp.blocks().size());
  ParallelFor(extents.size(), [&](size_t block) {
    extents[block] = BlockWalk<false>(rules, policy, table, {}).Run(block, shared_first);
  });
  Extent total{.slots = shared == nullptr ? 0 : shared->entry_count()};
  for (Extent& extent : extents) {
    extent = std::exchange(total, {total.slots + extent.slots, total.options + extent.options,
                                   total.pays || extent.pays});
  }
  BELLMAN_RETURN_IF_ERROR(
      CheckLimit(std::max(total.slots, total.options), UINT32_MAX, "outcomes under the policy"));
  const uint64_t paid = total.pays ? total.slots : 0;
  const uint64_t bytes = sizeof(Node) * (mdp.state_count() + total.options) +
                         sizeof(Slot) * total.slots + sizeof(table.paid[0]) * paid;
  BELLMAN_RETURN_IF_ERROR(ReserveFor("the simulation", bytes, control));
  table.states.resize(mdp.state_count());
  table.options.resize(total.options);
  table.slots.resize(total.slots);
  table.paid.resize(paid);
  ParallelRanges(paid, 1 << 16, [&](size_t first, size_t last) {
    std::fill(table.paid.data() + first, table.paid.data() + last, std::array<double, 2>{});
  });
  if (shared != nullptr) FillSharedRows(*shared, table);
  ParallelFor(extents.size(), [&](size_t block) {
    BlockWalk<true>(rules, policy, table, extents[block]).Run(block, shared_first);
  });
  return table;
}

}  // namespace bellman
