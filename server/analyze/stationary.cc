#include "server/analyze/stationary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>
#include <vector>

#include "server/analyze/chain_solver.h"
#include "server/analyze/elimination.h"
#include "server/base/cancellation.h"

namespace bellman {
namespace {

// Runs the chain from two different distributions until they meet, for as long as they close in
// quickly. One alone would also seem to settle where parts of the chain barely communicate.
bool RunUntilMixed(const LinearSystem& chain, bool last_is_rare, Vector& shares) {
  constexpr int kSteps = 8;      // between checks
  constexpr double kPace = 0.9;  // of the real chain's, so that periodic ones settle too
  using Pair = std::array<double, 2>;
  const uint32_t size = chain.size();
  std::vector<Pair> now(size);
  std::vector<Pair> next(size);
  Vector stay(size);
  std::mt19937_64 random;
  double total = 0;
  for (uint32_t row = 0; row < size; ++row) {
    stay[row] = 1 - kPace * chain.Diagonal(row);
    total += now[row][1] = static_cast<double>(random() >> 11);
  }
  for (Pair& pair : now) pair = {1.0 / size, pair[1] / total};
  for (double distance = kInfinity;;) {
    for (int step = 0; step < kSteps; ++step) {
      for (uint32_t row = 0; row < size; ++row) {
        next[row] = {stay[row] * now[row][0], stay[row] * now[row][1]};
      }
      for (uint32_t row = 0; row < size; ++row) {
        PollCancellation(row);
        const Pair sent = {kPace * now[row][0], kPace * now[row][1]};
        for (uint32_t at = chain.begin[row]; at < chain.begin[row + 1]; ++at) {
          Pair& to = next[chain.column[at]];
          to = {to[0] + chain.weight[at] * sent[0], to[1] + chain.weight[at] * sent[1]};
        }
      }
      now.swap(next);
    }
    const double before = std::exchange(distance, 0);
    double change = 0;
    for (uint32_t row = 0; row < size; ++row) {
      shares[row] = now[row][0];
      distance += std::abs(now[row][0] - now[row][1]);
      change += std::abs(now[row][0] - next[row][0]);
    }
    distance += change;
    const bool last_settled = std::abs(now.back()[0] - now.back()[1]) <= 1e-10 * shares.back() &&
                              std::abs(now.back()[0] - next.back()[0]) <= 1e-10 * shares.back();
    if (distance <= 1e-12 && (!last_is_rare || last_settled)) return true;
    if (distance >= 0.7 * before) return false;
  }
}

// The chain, ending wherever it would enter `pin`.
LinearSystem Pinned(const LinearSystem& chain, uint32_t pin) {
  LinearSystem system;
  system.column.reserve(chain.column.size());
  system.weight.reserve(chain.weight.size());
  for (uint32_t row = 0; row < chain.size(); ++row) {
    PollCancellation(row);
    double leak = 0;
    for (uint32_t at = chain.begin[row]; at < chain.begin[row + 1]; ++at) {
      if (chain.column[at] == pin) {
        leak += chain.weight[at];
      } else {
        system.column.push_back(chain.column[at]);
        system.weight.push_back(chain.weight[at]);
      }
    }
    system.EndRow(leak);
  }
  return system;
}

// What enters each state less what leaves it, if one visit starts at `pin`. It comes from the chain
// itself, in extended precision, as the transpose's leaks are rounded differences.
Vector Imbalance(const LinearSystem& system, uint32_t pin, const Vector& visits) {
  std::vector<long double> sums(system.size());
  sums[pin] = 1;
  for (uint32_t row = 0; row < system.size(); ++row) {
    PollCancellation(row);
    const long double own = visits[row];
    long double leaving = own * system.leak[row];
    for (uint32_t at = system.begin[row]; at < system.begin[row + 1]; ++at) {
      sums[system.column[at]] += own * system.weight[at];
      leaving += own * system.weight[at];
    }
    sums[row] -= leaving;
  }
  return {sums.begin(), sums.end()};
}

uint32_t Busiest(const Vector& shares) {
  return static_cast<uint32_t>(std::ranges::max_element(shares) - shares.begin());
}

struct Visits {
  Vector counts;
  bool accurate;
};

// The visits to each state between two to `pin`. An error in one state's balance moves their total
// by that error times the steps from there to the pin, which is how the answer is checked.
std::optional<Visits> CountVisits(const LinearSystem& chain, uint32_t pin, bool pin_is_rare,
                                  ChainSolver& solver) {
  const LinearSystem system = Pinned(chain, pin);
  const std::optional<Vector> steps = solver.Steps(system, 0.25);
  if (!steps) return std::nullopt;
  Vector ones(system.size());
  Multiply(system, *steps, ones);
  if (!std::ranges::all_of(ones, [](double one) { return std::abs(one - 1) <= 0.5; }))
    return std::nullopt;

  const LinearSystem transposed = Transposed(system);
  Vector visits(system.size(), 0.0);
  Vector residual = visits;
  residual[pin] = 1;
  for (int round = 0; round < 3; ++round) {
    const double reduction = round == 0 ? 1e-11 : 1e-3;
    const auto step = solver.Visits(transposed, residual, reduction * LargestMagnitude(residual));
    if (!step) return std::nullopt;
    for (uint32_t row = 0; row < system.size(); ++row) {
      visits[row] = std::max(0.0, visits[row] + (*step)[row]);
    }
    residual = Imbalance(system, pin, visits);
    double error = 0;
    double imbalance = 0;
    for (uint32_t row = 0; row < system.size(); ++row) {
      error += 2 * std::abs(residual[row]) * (*steps)[row];
      imbalance += std::abs(residual[row]);
    }
    const double total = std::reduce(visits.begin(), visits.end());
    if (error <= 1e-8 * total && (!pin_is_rare || imbalance <= 1e-8))
      return Visits{std::move(visits), true};
  }
  return Visits{std::move(visits), false};
}

// A pin that is seldom visited magnifies every error, so unless it is the state to be measured, it
// gives way to one that proves busier.
std::optional<Vector> VisitsBetweenReturns(const LinearSystem& chain, uint32_t pin,
                                           bool pin_is_rare, const Control& control) {
  ChainSolver solver(control);
  for (int pins = 0; pins < 3; ++pins) {
    std::optional<Visits> visits = CountVisits(chain, pin, pin_is_rare, solver);
    if (!visits) break;
    if (visits->accurate) return std::move(visits->counts);
    const uint32_t busiest = Busiest(visits->counts);
    if (pin_is_rare || visits->counts[busiest] < 10) break;
    pin = busiest;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Vector> Stationary(const LinearSystem& chain, bool last_is_rare,
                                 const Control& control) {
  constexpr uint32_t kSmall = 128;
  constexpr uint64_t kMostWork = 20'000'000'000;
  uint64_t granted = 0;
  const auto eliminate = [&](uint64_t most_work) {
    const std::optional<Elimination> factors = Elimination::Of(chain, most_work, control, granted);
    return factors ? std::optional(factors->Shares()) : std::nullopt;
  };
  if (chain.size() > kSmall) {
    Vector shares(chain.size());
    if (RunUntilMixed(chain, last_is_rare, shares)) return shares;
    if (auto thin = eliminate(ModestWork(chain))) return thin;
    const uint32_t pin = last_is_rare ? chain.size() - 1 : Busiest(shares);
    if (auto visits = VisitsBetweenReturns(chain, pin, last_is_rare, control)) return visits;
  }
  return eliminate(kMostWork);
}

}  // namespace bellman
