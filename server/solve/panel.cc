#include "server/solve/panel.h"

#include <algorithm>
#include <utility>

#include "server/base/control.h"

namespace bellman {
namespace {

template <typename T>
T* RoomFor(Buffer<T>& buffer, size_t used, size_t more) {
  if (buffer.size() < used + more) {
    buffer.reserve(used + (used / 4) + more);  // hundreds of panels are in use at once
    buffer.resize(buffer.capacity());
  }
  return buffer.data() + used;
}

// States in an order of their own lie all over the model, so their memory is asked for ahead.
// Left as a call, this would be removed for having no effect.
[[gnu::always_inline]] inline void PrefetchStates(const Mdp& mdp, std::span<const StateId> states) {
  for (const StateId state : states) {
    const Block& block = mdp.blocks()[BlockOf(state)];
    const BlockMoves& moves = *block.moves;
    const uint32_t first = moves.choice_begin[InBlock(state)];
    __builtin_prefetch(block.rewards->reward.data() + first);
    __builtin_prefetch((moves.shared_row.empty() ? moves.rows.begin : moves.shared_row).data() +
                       first);
  }
  for (const StateId state : states) {
    const Choices choices = mdp.choices(state);
    if (choices.empty()) continue;
    const Row row = choices.row(0);
    __builtin_prefetch(row.next);
    __builtin_prefetch(row.next + Rows::kPadding - 1);
    for (size_t ahead = 0; ahead <= Rows::kPadding; ahead += 8) {
      __builtin_prefetch(row.probability + ahead);
    }
  }
}

}  // namespace

// Which entries repeat or are known follows no pattern, so the inner loops do not branch.
class Panel::Builder {
 public:
  Builder(Panel& panel, const Problem& problem, const Unknowns& unknowns)
      : panel_(panel), problem_(problem), unknowns_(unknowns) {}

  void AddState(StateId state) {
    const Choices choices = problem_.mdp.choices(state);
    if (choices.empty()) {
      const double value = problem_.sign * problem_.mdp.terminal_value(state);
      AddGroup({{value, value, value, value}, 0, true});
    }
    for (uint32_t first = 0; first < choices.size(); first += kLanes) {
      const uint32_t lanes = std::min(kLanes, choices.size() - first);
      Lanes moving = {};
      const uint32_t columns = Merge(state, choices, first, moving);
      Group group{
          {-kInfinity, -kInfinity, -kInfinity, -kInfinity}, 0, first + lanes == choices.size()};
      Lanes scale = {};
      for (uint32_t lane = 0; lane < lanes; ++lane) {
        const double leaving = (1 - problem_.discount) + (problem_.discount * moving[lane]);
        if (leaving == 0) continue;  // a loop that never ends loses without limit
        const double stay = 1 / leaving;
        scale[lane] = problem_.discount * stay;
        group.constant[lane] = problem_.sign * choices.reward(first + lane) * stay;
      }
      group.slots = Distribute(columns, scale);
      AddGroup(group);
    }
  }

 private:
  void AddGroup(const Group& group) { *RoomFor(panel_.groups_, panel_.end_.group++, 1) = group; }

  // Gives each distinct next state a column of the scratch, the state itself the first. A repeat
  // that slips through costs only time. Returns the number of columns, and each choice's chance of
  // `moving` to another state.
  uint32_t Merge(StateId state, const Choices& choices, uint32_t first, Lanes& moving) {
    Scratch& scratch = panel_.scratch_;
    std::array<Row, kLanes> rows = {};
    size_t entries = 1;
    for (uint32_t lane = 0; lane < std::min(kLanes, choices.size() - first); ++lane) {
      rows[lane] = choices.row(first + lane);
      entries += rows[lane].size;
    }
    if (scratch.merged.size() <= entries) {
      scratch.merged.resize(2 * entries, Lanes{});
      scratch.next.resize(2 * entries);
      scratch.column.resize(2 * entries);
    }
    // Two loops, so that no store's address waits for an earlier load.
    const uint64_t base = scratch.columns_given;
    StateId* next = scratch.next.data();
    uint32_t* column = scratch.column.data();
    uint64_t columns = 1;
    for (const Row row : rows) {
      for (uint32_t i = 0; i < row.size; ++i) {
        const StateId to = row.next[i];
        Scratch::Recent& recent = scratch.recent[to % scratch.recent.size()];
        const uint64_t seen = static_cast<uint64_t>(recent.column > base) & (recent.state == to);
        const auto other = static_cast<uint64_t>(to != state);
        const uint64_t own = (columns + ((recent.column - base - columns) & -seen)) & -other;
        columns += (seen ^ 1) & other;
        recent = {base + own, to};
        *column++ = static_cast<uint32_t>(own);
      }
    }
    scratch.columns_given += columns;
    column = scratch.column.data();
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      double away = 0;
      for (uint32_t i = 0; i < rows[lane].size; ++i, ++column) {
        next[*column] = rows[lane].next[i];
        scratch.merged[*column][lane] += rows[lane].probability[i];
        away += rows[lane].probability[i] * std::min(*column, 1U);
      }
      moving[lane] = away;
    }
    return static_cast<uint32_t>(columns);
  }

  // Moves the columns, scaled, to the unknowns' slots or the known list. Returns the slots taken.
  uint32_t Distribute(uint32_t columns, const Lanes scale) {
    Mark& end = panel_.end_;
    uint32_t* position = RoomFor(panel_.position_, end.slot, columns + kLanes);
    Lanes* weight = RoomFor(panel_.weight_, end.slot, columns + kLanes);
    Known* known = RoomFor(panel_.known_, end.known, columns);
    const Unknowns unknowns = unknowns_;
    Lanes* merged = panel_.scratch_.merged.data();
    const StateId* next = panel_.scratch_.next.data();
    const auto group = static_cast<uint32_t>(end.group);
    uint32_t slots = 0;
    for (uint32_t column = 1; column < columns; ++column) {
      Lanes scaled = std::exchange(merged[column], {});
      for (uint32_t lane = 0; lane < kLanes; ++lane) scaled[lane] *= scale[lane];
      const uint32_t place = unknowns.position[next[column]] - unknowns.first;
      known[column - 1 - slots] = {scaled, group, next[column]};
      weight[slots] = scaled;
      position[slots] = place;
      slots += place < unknowns.count ? 1 : 0;
    }
    end.known += columns - 1 - slots;
    for (uint32_t pad = slots; pad < slots + kLanes - 1; ++pad) {
      position[pad] = position[0];
      weight[pad] = {};
    }
    slots = (slots + kLanes - 1) / kLanes * kLanes;
    end.slot += slots;
    return slots;
  }

  Panel& panel_;
  const Problem& problem_;
  const Unknowns& unknowns_;
};

void Panel::Add(const Problem& problem, std::span<const StateId> states, const Unknowns& unknowns) {
  constexpr size_t kBatch = 16;
  RoomFor(groups_, end_.group, states.size());
  RoomFor(position_, end_.slot, kLanes * (states.size() + 3));
  RoomFor(weight_, end_.slot, kLanes * (states.size() + 3));
  Builder builder(*this, problem, unknowns);
  for (size_t i = 0; i < states.size(); ++i) {
    if (i % kBatch == 0 && states.size() > 2) {
      PrefetchStates(problem.mdp, states.subspan(i, std::min(kBatch, states.size() - i)));
    }
    builder.AddState(states[i]);
  }
}

double Panel::TypicalStride(uint32_t first) const {
  constexpr size_t kSample = 15;
  std::array<uint32_t, kSample> strides = {};
  const uint32_t* position = position_.data();
  size_t count = 0;
  for (size_t i = 0; i < end_.group && count < kSample; position += groups_[i++].slots) {
    if (groups_[i].slots > 0) {
      const uint32_t earliest = *std::min_element(position, position + groups_[i].slots);
      strides[count++] = first - std::min(first, earliest);
    }
    first += groups_[i].ends_state ? 1 : 0;
  }
  std::nth_element(strides.begin(), strides.begin() + (count / 2), strides.begin() + count);
  return strides[count / 2];
}

void Panel::Fold(Mark from, Mark to, const Values& values) {
  for (size_t i = from.known; i < to.known; ++i) {
    const Known known = known_[i];
    const double value = values[known.state];
    Lanes& constant = groups_[known.group].constant;
    for (uint32_t lane = 0; lane < kLanes; ++lane) constant[lane] += known.weight[lane] * value;
  }
}

}  // namespace bellman
