#include "server/graph/submodels.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "server/base/parallel.h"
#include "server/graph/for_each_choice.h"
#include "server/model/mdp_writer.h"

namespace bellman {
namespace {

// Copies in whole pieces, which the padding of both sides allows, so short rows need no branch.
template <typename T>
void CopyEntries(const T* from, uint32_t size, T* to) {
  constexpr uint32_t kPiece = 4;
  for (uint32_t i = 0; i < size; i += kPiece) std::memcpy(to + i, from + i, kPiece * sizeof(T));
}

// Seals the copy too, from what is known of the source where that spares a pass.
void CopyRows(const Rows& from, std::span<const uint32_t> picked, StateId end, Rows& to) {
  constexpr size_t kLookAhead = 12;
  Buffer<uint32_t> source(picked.size() + kLookAhead, 0);
  to.begin.resize(picked.size() + 1);
  uint32_t size = 0;
  uint32_t longest = 0;
  for (size_t i = 0; i < picked.size(); ++i) {
    source[i] = from.begin[picked[i]];
    const uint32_t length = from.begin[picked[i] + 1] - source[i];
    longest = std::max(longest, length);
    to.begin[i + 1] = size += length;
  }
  to.next.resize(size_t{size} + Rows::kPadding);
  to.probability.resize(size_t{size} + Rows::kPadding);
  for (size_t i = 0; i < picked.size(); ++i) {
    const uint32_t length = to.begin[i + 1] - to.begin[i];
    const size_t ahead = source[i + (length > 32 ? 3 : kLookAhead)];
    for (size_t at = 0; at < std::min(length, 128U) + 7; at += 8) {
      __builtin_prefetch(from.probability.data() + ahead + at);
    }
    CopyEntries(&from.probability[source[i]], length, &to.probability[to.begin[i]]);
    if (from.run_start.empty()) {
      __builtin_prefetch(from.next.data() + ahead);
      CopyEntries(&from.next[source[i]], length, &to.next[to.begin[i]]);
    } else {
      std::iota(&to.next[to.begin[i]], &to.next[to.begin[i + 1]], from.run_start[picked[i]]);
    }
  }
  std::fill_n(&to.next[size], Rows::kPadding, 0);
  std::fill_n(&to.probability[size], Rows::kPadding, 0.0);
  to.longest = longest;
  to.highest_next = from.highest_next == end ? std::ranges::max(to.next) : from.highest_next;
  if (from.run_start.empty()) return;
  to.run_start.resize(picked.size());
  for (size_t i = 0; i < picked.size(); ++i) to.run_start[i] = from.run_start[picked[i]];
}

// Builds the model whose block b has the choices that pick(b, choice_begin, picked) lists, by
// their number in the block. Every backup multiplies all shared rows, so they stay shared only if
// they are no more than the `choice_count` that remain.
template <typename Pick>
Mdp PickChoices(const Mdp& mdp, uint64_t choice_count, const Pick& pick) {
  const bool share = mdp.shared_rows() && mdp.shared_rows()->size() <= choice_count;
  std::vector<Block> blocks = mdp.blocks();
  ParallelFor(blocks.size(), [&](size_t index) {
    const Block& whole = mdp.blocks()[index];
    const Buffer<uint32_t>& shared_row = whole.moves->shared_row;
    auto moves = std::make_shared<BlockMoves>();
    Buffer<uint32_t> picked;
    moves->choice_begin.reserve(whole.moves->choice_begin.size());
    picked.reserve(whole.moves->state_count());
    pick(index, moves->choice_begin, picked);
    if (picked.size() == whole.moves->choice_count() && (share || shared_row.empty())) return;
    Buffer<double> rewards(picked.size());
    for (size_t i = 0; i < picked.size(); ++i) rewards[i] = whole.rewards->reward[picked[i]];
    if (shared_row.empty()) {
      CopyRows(whole.moves->rows, picked, mdp.end(), moves->rows);
    } else {
      for (uint32_t& choice : picked) choice = shared_row[choice];
      if (share) {
        moves->shared_row = std::move(picked);
        moves->rows.Seal();
      } else {
        CopyRows(*mdp.shared_rows(), picked, mdp.end(), moves->rows);
      }
    }
    blocks[index] = {std::move(moves), std::make_shared<BlockRewards>(std::move(rewards))};
  });
  return {std::move(blocks), share ? mdp.shared_rows() : nullptr, mdp.terminal_values()};
}

void WriteMixture(const Choices& choices, std::span<const Policy::Share> shares,
                  ChoiceWriter& writer) {
  long double reward = 0;
  long double size = 0;
  long double total = 0;
  for (const Policy::Share& share : shares) total += share.probability;
  for (const auto& [choice, share] : shares) {
    const Row row = choices.row(choice);
    const long double weight = share / total;
    const long double scale =
        weight / std::accumulate(row.probability, row.probability + row.size, 0.0L);
    for (uint32_t i = 0; i < row.size; ++i) {
      writer.Add(row.next[i], std::max(static_cast<double>(scale * row.probability[i]),
                                       std::numeric_limits<double>::min()));
    }
    reward += weight * choices.reward(choice);
    size += std::abs(weight * choices.reward(choice));
  }
  const bool free = std::abs(reward) <= 2 * std::numeric_limits<double>::epsilon() * size;
  writer.EndChoice(free ? 0.0 : static_cast<double>(reward));
}

}  // namespace

Restriction::Restriction(const Mdp& whole, const ChoiceSet& kept) {
  const auto count = static_cast<uint64_t>(std::ranges::count(kept, 1));
  std::vector<Buffer<int32_t>> origins(whole.blocks().size());
  mdp_ = PickChoices(
      whole, count, [&](size_t block, Buffer<uint32_t>& begin, Buffer<uint32_t>& picked) {
        const BlockMoves& moves = *whole.blocks()[block].moves;
        const uint8_t* keep =
            kept.data() + whole.first_choice(static_cast<StateId>(block * kBlockStates));
        picked.resize(size_t{moves.choice_count()} + 1);
        origins[block].resize(picked.size());
        uint32_t size = 0;
        for (uint32_t i = 0; i < moves.state_count(); ++i) {
          const uint32_t first = moves.choice_begin[i];
          for (uint32_t choice = first, last = moves.choice_begin[i + 1]; choice < last; ++choice) {
            picked[size] = choice;
            origins[block][size] = static_cast<int32_t>(choice - first);
            size += keep[choice];
          }
          begin.push_back(size);
        }
        picked.resize(size);
        origins[block].resize(size);
        origins[block].shrink_to_fit();
      });
  origin_.reserve(count);
  for (const Buffer<int32_t>& part : origins)
    origin_.insert(origin_.end(), part.begin(), part.end());
}

int32_t Restriction::Lift(StateId state, int32_t choice) const {
  return choice == kNoChoice ? kNoChoice : origin_[mdp_.first_choice(state) + choice];
}

int32_t Restriction::Lower(StateId state, int32_t whole_choice) const {
  const std::span own(origin_.data() + mdp_.first_choice(state), mdp_.choices(state).size());
  const auto found = std::ranges::lower_bound(own, whole_choice);
  return found != own.end() && *found == whole_choice ? static_cast<int32_t>(found - own.begin())
                                                      : kNoChoice;
}

ChoiceVector Restriction::Lift(ChoiceVector choice) const {
  for (StateId state = 0; state < choice.size(); ++state)
    choice[state] = Lift(state, choice[state]);
  return choice;
}

ChoiceVector Restriction::Lower(ChoiceVector whole_choice) const {
  for (StateId state = 0; state < whole_choice.size(); ++state) {
    whole_choice[state] = Lower(state, whole_choice[state]);
  }
  return whole_choice;
}

ChoiceSet ChoicesWithin(const Mdp& mdp, const StateSet& region) {
  return ChoicesWhere(
      mdp, [&](const Move& move) { return region[move.state] != 0 && move.StaysIn(region); });
}

ChoiceSet ChoicesOutside(const Mdp& mdp, const StateSet& region, ChoiceSet choices) {
  for (StateId state = 0; state < mdp.state_count(); ++state) {
    if (region[state] == 0) continue;
    std::fill_n(choices.data() + mdp.first_choice(state), mdp.choices(state).size(), 0);
  }
  return choices;
}

bool IsChain(const Mdp& mdp) {
  const auto several = [](uint32_t first, uint32_t last) { return last - first > 1; };
  return std::ranges::all_of(mdp.blocks(), [&](const Block& block) {
    const Buffer<uint32_t>& begin = block.moves->choice_begin;
    return std::ranges::adjacent_find(begin, several) == begin.end();
  });
}

Mdp PolicyChain(const Mdp& mdp, const ChoiceVector& choice) {
  return PickChoices(mdp, mdp.state_count(),
                     [&](size_t block, Buffer<uint32_t>& begin, Buffer<uint32_t>& picked) {
                       const BlockMoves& moves = *mdp.blocks()[block].moves;
                       const int32_t* chosen = choice.data() + (block * kBlockStates);
                       begin.resize(moves.choice_begin.size());
                       picked.resize(moves.state_count());
                       uint32_t size = 0;
                       for (uint32_t i = 0; i < moves.state_count(); ++i) {
                         if (chosen[i] != kNoChoice)
                           picked[size++] = moves.choice_begin[i] + chosen[i];
                         begin[i + 1] = size;
                       }
                       picked.resize(size);
                     });
}

Mdp PolicyChain(const Mdp& mdp, const Policy& policy) {
  if (!policy.stochastic()) return PolicyChain(mdp, policy.choice);
  const auto write = [&](StateId state, ChoiceWriter& writer) {
    if (policy.choice[state] == kNoChoice) return;
    const Policy::Share only{policy.choice[state], 1};
    const std::span<const Policy::Share> shares = policy.SharesOf(state);
    WriteMixture(mdp.choices(state), shares.empty() ? std::span(&only, 1) : shares, writer);
  };
  return WriteMdp(mdp.state_count(), write, mdp.terminal_values());
}

}  // namespace bellman
