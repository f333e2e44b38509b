#include "server/linear/sliced_chain.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "server/base/parallel.h"

namespace bellman {
namespace {

using Floats = Eigen::Array4f;

constexpr size_t kSliceLanes = SlicedChain::kLanes;

size_t Slices(uint32_t states) { return (states + kSliceLanes - 1) / kSliceLanes; }

const Rows& RowsOf(const Mdp& mdp, const BlockMoves& moves) {
  return moves.shared_row.empty() ? moves.rows : *mdp.shared_rows();
}

bool StartsPair(Row row, uint32_t entry) {
  return entry + 1 < row.size && row.next[entry + 1] == row.next[entry] + 1;
}

uint32_t SlotsInPairs(Row row) {
  uint32_t slots = 0;
  for (uint32_t entry = 0; entry < row.size; entry += StartsPair(row, entry) ? 2 : 1) ++slots;
  return slots;
}

// The values that four weights in a row multiply. Plain loads are as fast as a gather, or faster.
template <size_t kRun>
Floats Fetch(const StateId* next, const float* x) {
  if constexpr (kRun == 1) return {x[next[0]], x[next[1]], x[next[2]], x[next[3]]};
  using Pair [[gnu::may_alias, gnu::aligned(4)]] = double;  // two floats, in one load
  const Eigen::Array2d pairs(*reinterpret_cast<const Pair*>(x + next[0]),
                             *reinterpret_cast<const Pair*>(x + next[1]));
  Floats values;
  std::memcpy(values.data(), pairs.data(), sizeof(values));
  return values;
}

// Inlined, it runs out of registers.
template <size_t kRun>
[[gnu::noinline]] void SweepSlices(const StateId* next, const float* weight, size_t width,
                                   size_t slices, const float* paid, const float* x, float* y) {
  for (size_t at = 0; at < slices * kSliceLanes; at += kSliceLanes) {
    std::array<Floats, 2 * kRun> sums;
    sums.fill(Floats::Zero());
    for (size_t column = 0; column < width; ++column) {
      for (Floats& sum : sums) {
        sum += Floats::Map(weight) * Fetch<kRun>(next, x);
        weight += 4;
        next += 4 / kRun;
      }
    }
    for (size_t half = 0; half < 2; ++half) {
      const Floats& a = sums[half * kRun];
      const Floats& b = sums[(half * kRun) + kRun - 1];
      const Floats sum =
          kRun == 1 ? a : Floats(Floats(a[0], a[2], b[0], b[2]) + Floats(a[1], a[3], b[1], b[3]));
      Floats::Map(y + at + (4 * half)) = Floats::Map(paid + at + (4 * half)) + sum;
    }
  }
}

}  // namespace

std::optional<uint64_t> SlicedChain::Bytes(const Mdp& mdp) {
  constexpr uint32_t kLongRun = 16;
  double slots = 0;
  double entries = 0;
  for (const Block& block : mdp.blocks()) {
    const Rows& rows = RowsOf(mdp, *block.moves);
    if (rows.longest >= kLongRun && !rows.run_start.empty()) return std::nullopt;
    const uint32_t states = block.moves->state_count();
    slots += static_cast<double>(rows.longest * Slices(states) * kLanes);
    entries += static_cast<double>(rows.entry_count()) / std::max(rows.size(), 1U) * states;
  }
  if (slots > 2 * (entries + mdp.state_count())) return std::nullopt;
  return (8 * static_cast<uint64_t>(slots)) + (uint64_t{16} * mdp.state_count());
}

SlicedChain::SlicedChain(const Mdp& mdp, double discount)
    : mdp_(mdp), discount_(discount), followed_(mdp.state_count(), kNoChoice) {
  constexpr uint32_t kPartColumns = 4096;
  // Below this, waking other threads costs more than it saves.
  constexpr uint64_t kThreadedSlots = 100'000;
  StateId first = 0;
  uint64_t slots = 0;
  for (const Block& block : mdp.blocks()) {
    const uint32_t longest = RowsOf(mdp, *block.moves).longest;
    const uint32_t most = kLanes * (1 + (kPartColumns / (longest + 1)));
    for (const StateId end = first + block.moves->state_count(); first < end;) {
      parts_.push_back({first, std::min(end - first, most)});
      first += parts_.back().states;
    }
    slots += uint64_t{longest} * block.moves->state_count();
  }
  threaded_ = slots >= kThreadedSlots;
}

void SlicedChain::Follow(const ChoiceVector& choice) {
  ParallelFor(parts_.size(), [&](size_t part) { Follow(parts_[part], choice); });
}

// Rows are looked up first and written afterwards, so that their memory can be asked for ahead.
void SlicedChain::Follow(Part& part, const ChoiceVector& choice) {
  constexpr size_t kLookAhead = 8;
  std::array<uint32_t, kBlockStates> places;
  std::array<Row, kBlockStates> rows;
  for (bool afresh = part.width == 0;; afresh = true) {
    size_t count = 0;
    for (uint32_t place = 0; place < part.states; ++place) {
      const StateId state = part.first + place;
      if (std::exchange(followed_[state], choice[state]) == choice[state] && !afresh) continue;
      places[count] = place;
      rows[count++] = choice[state] == kNoChoice ? Row{} : mdp_.choices(state).row(choice[state]);
    }
    if (afresh) LayOut(part, {rows.data(), count});
    size_t written = 0;
    for (; written < count; ++written) {
      if (const Row ahead = rows[std::min(written + kLookAhead, count - 1)]; ahead.size > 0) {
        __builtin_prefetch(ahead.next);
        __builtin_prefetch(ahead.probability);
        __builtin_prefetch(ahead.probability + ahead.size - 1);
      }
      if (!Write(part, places[written], rows[written])) break;
    }
    if (written == count) return;
  }
}

void SlicedChain::LayOut(Part& part, std::span<const Row> rows) {
  uint32_t singles = 0;
  for (const Row row : rows) singles = std::max(singles, row.size);
  uint32_t pairs = 0;
  const auto pairs_pay = [&] { return 3 * pairs <= 2 * singles; };
  for (size_t i = 0; i < rows.size() && pairs_pay(); ++i) {
    pairs = std::max(pairs, SlotsInPairs(rows[i]));
  }
  part.run = pairs_pay() ? 2 : 1;
  part.width = pairs_pay() ? pairs : singles;
  const size_t slots = Slices(part.states) * kLanes * part.width;
  part.next = Buffer<StateId>(slots, 0);
  part.weight = Buffer<float>(slots * part.run, 0);
}

bool SlicedChain::Write(Part& part, uint32_t place, Row row) const {
  // Smaller weights are dropped: their products could be subnormal numbers, which are slow.
  const auto weight = [&](uint32_t entry) {
    const double exact = discount_ * row.probability[entry];
    return exact < 1e-12 ? 0 : static_cast<float>(exact);
  };
  const size_t run = part.run;
  const size_t first = (size_t{place / kLanes} * part.width * kLanes) + (place % kLanes);
  uint32_t entry = 0;
  for (size_t slot = first, last = first + (size_t{part.width} * kLanes); slot < last;
       slot += kLanes) {
    const bool used = entry < row.size;
    const bool pair = run == 2 && StartsPair(row, entry);
    part.weight[(slot * run) + run - 1] = pair ? weight(entry + 1) : 0;
    part.weight[slot * run] = used ? weight(entry) : 0;
    part.next[slot] = used ? row.next[entry] : 0;
    entry += pair ? 2 : 1;
  }
  return entry >= row.size;
}

void SlicedChain::Sweep(const float* paid, const float* before, float* after, Range* change) {
  ParallelRanges(parts_.size(), threaded_ ? 1 : parts_.size() + 1, [&](size_t first, size_t last) {
    for (Part& part : std::span(parts_).subspan(first, last - first)) {
      (part.run == 1 ? SweepSlices<1> : SweepSlices<2>)(part.next.data(), part.weight.data(),
                                                        part.width, Slices(part.states),
                                                        paid + part.first, before,
                                                        after + part.first);
      if (change == nullptr) continue;
      const auto moved = Eigen::ArrayXf::Map(after + part.first, part.states) -
                         Eigen::ArrayXf::Map(before + part.first, part.states);
      part.change = {moved.minCoeff(), moved.maxCoeff()};
    }
  });
  if (change == nullptr) return;
  *change = mdp_.has_end_outcomes() || parts_.empty() ? Range{0, 0} : parts_[0].change;
  for (const Part& part : parts_) {
    *change = {std::min(change->lowest, part.change.lowest),
               std::max(change->highest, part.change.highest)};
  }
}

}  // namespace bellman
