#include "server/linear/sliced_chain.h"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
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

double MeanLength(const Rows& rows) {
  return static_cast<double>(rows.entry_count()) / std::max(rows.size(), 1U);
}

// Parts are cut to about the same work.
uint32_t PartStates(const Rows& rows) {
  constexpr double kPartSlices = 4096;
  return kSliceLanes * static_cast<uint32_t>(1 + (kPartSlices / (MeanLength(rows) + 1)));
}

uint32_t SlotsInPairs(Row row) {
  uint32_t slots = 0;
  for (uint32_t entry = 0; entry < row.size; entry += StartsPair(row, entry) ? 2 : 1) ++slots;
  return slots;
}

// A counting sort, in which long rows of about the same length count as equal.
Buffer<uint16_t> RanksByLength(const std::vector<uint32_t>& lengths) {
  const auto kind = [](uint32_t length) {
    const auto dropped = static_cast<uint32_t>(std::bit_width(length >> 4));
    return (8 * dropped) + (length >> dropped);
  };
  std::array<uint16_t, 256> next_rank = {};
  for (const uint32_t length : lengths) ++next_rank[kind(length)];
  std::exclusive_scan(next_rank.begin(), next_rank.end(), next_rank.begin(), uint16_t{0});
  Buffer<uint16_t> ranks(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) ranks[i] = next_rank[kind(lengths[i])]++;
  return ranks;
}

// The values that four weights in a row multiply. Plain loads are as fast as a gather, or faster.
template <size_t kRun>
Floats Fetch(const StateId* next, const float* x) {
  if constexpr (kRun == 1) return {x[next[0]], x[next[1]], x[next[2]], x[next[3]]};
  const auto pair = [x](StateId first) {
    double both = 0;  // two floats, in one load
    std::memcpy(&both, x + first, sizeof(both));
    return both;
  };
  const Eigen::Array2d pairs(pair(next[0]), pair(next[1]));
  Floats values;
  std::memcpy(values.data(), pairs.data(), sizeof(values));
  return values;
}

// Inlined, it runs out of registers.
template <size_t kRun>
[[gnu::noinline]] void SweepSlices(std::span<const size_t> begin, const StateId* next,
                                   const float* weight, const float* paid, const float* x,
                                   float* y) {
  const StateId* const first = next;
  for (size_t slice = 0; slice + 1 < begin.size(); ++slice) {
    const size_t at = slice * kSliceLanes;
    std::array<Floats, 2 * kRun> sums;
    sums.fill(Floats::Zero());
    for (const StateId* last = first + begin[slice + 1]; next < last;) {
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
  double padding = 0;
  double entries = 0;
  double copied = 0;  // of shared rows, if every state should choose the longest
  for (const Block& block : mdp.blocks()) {
    const Rows& rows = RowsOf(mdp, *block.moves);
    if (rows.longest >= kLongRun && !rows.run_start.empty()) return std::nullopt;
    const uint32_t states = block.moves->state_count();
    const uint32_t parts = ((states - 1) / PartStates(rows)) + 1;
    entries += MeanLength(rows) * states;
    padding += (rows.longest - MeanLength(rows)) * kLanes * parts;
    if (!block.moves->shared_row.empty()) copied += static_cast<double>(rows.longest) * states;
  }
  const uint64_t exact_work = mdp.entry_count() + (uint64_t{3} * mdp.state_count());
  if (copied > 2 * static_cast<double>(exact_work)) return std::nullopt;
  if (padding > entries + mdp.state_count()) return std::nullopt;
  return static_cast<uint64_t>(10 * (entries + padding)) + (uint64_t{20} * mdp.state_count());
}

SlicedChain::SlicedChain(const Mdp& mdp, double discount)
    : mdp_(mdp), discount_(discount), followed_(mdp.state_count(), kNoChoice) {
  // Below this, waking other threads costs more than it saves.
  constexpr double kThreadedSlots = 100'000;
  StateId first = 0;
  double slots = 0;
  for (const Block& block : mdp.blocks()) {
    const Rows& rows = RowsOf(mdp, *block.moves);
    const uint32_t most = PartStates(rows);
    for (const StateId end = first + block.moves->state_count(); first < end;) {
      parts_.push_back({first, std::min(end - first, most)});
      first += parts_.back().states;
    }
    slots += MeanLength(rows) * block.moves->state_count();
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
  for (bool afresh = part.begin.empty();; afresh = true) {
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
  constexpr size_t kSampleStep = 16;
  size_t entries = 0;
  size_t pairs = 0;
  for (size_t i = 0; i < rows.size(); i += kSampleStep) {
    entries += rows[i].size;
    pairs += SlotsInPairs(rows[i]);
  }
  part.run = 3 * pairs <= 2 * entries ? 2 : 1;
  std::vector<uint32_t> lengths(rows.size());
  std::ranges::transform(rows, lengths.begin(),
                         [&](Row row) { return part.run == 2 ? SlotsInPairs(row) : row.size; });
  // Even rows all get room for the longest, so that a switch seldom needs a new layout.
  const uint32_t longest = std::ranges::max(lengths);
  const bool even =
      2 * rows.size() * longest <= 3 * std::reduce(lengths.begin(), lengths.end(), rows.size());
  part.rank = even ? Buffer<uint16_t>() : RanksByLength(lengths);
  std::vector<uint32_t> widths(Slices(part.states), even ? longest : 0);
  for (size_t i = 0; i < part.rank.size(); ++i) {
    uint32_t& width = widths[part.rank[i] / kLanes];
    width = std::max(width, lengths[i]);
  }
  part.begin.assign(1, 0);
  for (const size_t width : widths) part.begin.push_back(part.begin.back() + (kLanes * width));
  part.next = Buffer<StateId>(part.begin.back(), 0);
  part.weight = Buffer<float>(part.begin.back() * part.run, 0);
}

bool SlicedChain::Write(Part& part, uint32_t place, Row row) const {
  // Smaller weights are dropped: their products could be subnormal numbers, which are slow.
  const auto weight = [&](uint32_t entry) {
    const double exact = discount_ * row.probability[entry];
    return exact < 1e-12 ? 0 : static_cast<float>(exact);
  };
  const size_t run = part.run;
  const uint32_t rank = part.rank.empty() ? place : part.rank[place];
  const size_t last = part.begin[(rank / kLanes) + 1];
  uint32_t entry = 0;
  for (size_t slot = part.begin[rank / kLanes] + (rank % kLanes); slot < last; slot += kLanes) {
    const bool used = entry < row.size;
    const bool pair = run == 2 && StartsPair(row, entry);
    part.weight[(slot * run) + run - 1] = pair ? weight(entry + 1) : 0;
    part.weight[slot * run] = used ? weight(entry) : 0;
    part.next[slot] = used ? row.next[entry] : 0;
    entry += pair ? 2 : 1;
  }
  return entry >= row.size;
}

void SlicedChain::Sweep(const Part& part, const float* paid, const float* before, float* after) {
  const auto sweep = part.run == 1 ? SweepSlices<1> : SweepSlices<2>;
  if (part.rank.empty()) {
    return sweep(part.begin, part.next.data(), part.weight.data(), paid, before, after);
  }
  static constexpr std::array<float, kBlockStates> kNothing = {};
  std::array<float, kBlockStates> sums;
  sweep(part.begin, part.next.data(), part.weight.data(), kNothing.data(), before, sums.data());
  for (size_t i = 0; i < part.states; ++i) after[i] = paid[i] + sums[part.rank[i]];
}

void SlicedChain::Sweep(const float* paid, const float* before, float* after, Range* change) {
  ParallelRanges(parts_.size(), threaded_ ? 1 : parts_.size() + 1, [&](size_t first, size_t last) {
    for (Part& part : std::span(parts_).subspan(first, last - first)) {
      Sweep(part, paid + part.first, before, after + part.first);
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
