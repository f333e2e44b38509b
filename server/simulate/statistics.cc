#include "server/simulate/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "server/base/cancellation.h"

namespace bellman {
namespace {

constexpr std::array<uint64_t, 9> kPercents = {0, 1, 5, 25, 50, 75, 95, 99, 100};

// Calls visit(piece) for short pieces, in order.
template <typename Visit>
void ForEachPiece(std::span<const double> values, const Visit& visit) {
  constexpr size_t kPiece = 1024;
  for (size_t first = 0; first < values.size(); first += kPiece) {
    PollCancellation();
    visit(values.subspan(first, std::min(kPiece, values.size() - first)));
  }
}

template <typename Term>
double Sum(std::span<const double> values, const Term& term) {
  double total = 0;
  ForEachPiece(values, [&](std::span<const double> piece) {
    double sum = 0;
    for (const double value : piece) sum += term(value);
    total += sum;
  });
  return total;
}

// Moves the values that pass a test to the front, without a branch, and counts them.
template <typename Test>
size_t Partition(std::span<double> values, const Test& test) {
  size_t passed = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % (1 << 16) == 0) PollCancellation();
    const double value = values[i];
    values[i] = values[passed];
    values[passed] = value;
    passed += static_cast<size_t>(test(value));
  }
  return passed;
}

// Quickselect: puts in place the values of some ascending ranks. `values` starts at rank `first`.
// std::nth_element cannot be cancelled, and is several times slower on returns, which tie often.
void Select(std::span<double> values, size_t first, std::span<const size_t> ranks) {
  if (ranks.empty()) return;
  std::array sample = {values.front(), values[values.size() / 2], values.back()};
  std::ranges::sort(sample);
  const double pivot = sample[1];
  const size_t below = Partition(values, [&](double value) { return value < pivot; });
  const size_t above =
      below + Partition(values.subspan(below), [&](double value) { return value == pivot; });
  Select(values.first(below), first,
         {ranks.begin(), std::ranges::lower_bound(ranks, first + below)});
  Select(values.subspan(above), first + above,
         {std::ranges::lower_bound(ranks, first + above), ranks.end()});
}

// At each level, the least return that at least that share of the returns do not exceed.
std::vector<Simulation::Quantile> Quantiles(std::span<double> returns) {
  std::array<size_t, kPercents.size()> ranks;
  for (size_t i = 0; i < ranks.size(); ++i) {
    ranks[i] = std::max<size_t>((kPercents[i] * returns.size() + 99) / 100, 1) - 1;
  }
  Select(returns, 0, ranks);
  std::vector<Simulation::Quantile> quantiles;
  for (size_t i = 0; i < ranks.size(); ++i) {
    quantiles.push_back({static_cast<double>(kPercents[i]) / 100, returns[ranks[i]]});
  }
  return quantiles;
}

Simulation::Histogram MakeHistogram(std::span<const double> returns, uint32_t bins) {
  double low = kInfinity;
  double high = -kInfinity;
  ForEachPiece(returns, [&](std::span<const double> piece) {
    for (const double value : piece) {
      if (std::isinf(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
  });
  if (low > high) return {};
  // Returns that differ by no more than rounding go in the middle of a wider range.
  if (high - low <= 1e-11 * std::abs(high) + 1e-290) {
    const double step = std::max(1.0, 1e-3 * std::abs(high)) / bins;
    low -= step * (std::floor(bins / 2.0) + 0.5);
    high = low + step * bins;
  }
  Simulation::Histogram histogram{.edges = {}, .counts = std::vector<uint64_t>(bins)};
  std::vector<double>& edges = histogram.edges;
  for (uint32_t i = 0; i < bins; ++i) edges.push_back(low + (high - low) * i / bins);
  edges.push_back(high);
  const double scale = bins / (high - low);
  ForEachPiece(returns, [&](std::span<const double> piece) {
    for (const double value : piece) {
      if (std::isinf(value)) continue;
      uint32_t bin = std::min(static_cast<uint32_t>((value - low) * scale), bins - 1);
      if (value < edges[bin]) --bin;
      if (bin + 1 < bins && value >= edges[bin + 1]) ++bin;
      ++histogram.counts[bin];
    }
  });
  return histogram;
}

}  // namespace

void DescribeReturns(std::span<double> returns, uint32_t bins, double worst, Simulation& result) {
  const auto count = static_cast<double>(returns.size());
  // Measuring from one of them keeps the mean of equal returns exact.
  const double origin = std::isinf(returns.front()) ? 0 : returns.front();
  const double mean = origin + Sum(returns, [&](double value) { return value - origin; }) / count;
  result.mean = std::isnan(mean) ? worst : mean;
  const auto square = [&](double value) { return (value - mean) * (value - mean); };
  result.variance =
      std::isfinite(mean) && count > 1 ? Sum(returns, square) / (count - 1) : kInfinity;
  result.standard_error = std::sqrt(result.variance / count);
  result.histogram = MakeHistogram(returns, bins);
  result.quantiles = Quantiles(returns);
}

}  // namespace bellman
