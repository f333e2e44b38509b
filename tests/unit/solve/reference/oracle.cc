#include "tests/unit/solve/reference/oracle.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <string>
#include <utility>

namespace bellman::reference {
namespace {

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;
#endif
using Outcomes = std::vector<samples::Outcome>;
using Quads = std::vector<Quad>;

constexpr double kEndless = std::numeric_limits<double>::infinity();

Quad Size(Quad x) { return x < 0 ? -x : x; }

const Outcomes& Chosen(const samples::Table& table, StateId state, int32_t choice) {
  return std::next(table.states[state].begin(), choice)->second;
}

double TerminalValue(const samples::Table& table, StateId state) {
  const auto found = table.terminal_values.find(state);
  return found == table.terminal_values.end() ? 0 : found->second;
}

// One reading of a table: which states stop the episode, and what is counted.
struct Reading {
  const samples::Table& table;
  Quad discount;
  std::string goal = {};
  bool counts_arrival = false;  // 1 for reaching the goal, in place of the rewards

  bool IsGoal(StateId state) const {
    return !goal.empty() && std::ranges::count(table.labels.at(goal), state) > 0;
  }
  bool Stops(StateId state) const { return table.states[state].empty() || IsGoal(state); }
  Quad AtStop(StateId state) const {
    return counts_arrival ? Quad{IsGoal(state) ? 1.0 : 0.0} : Quad{TerminalValue(table, state)};
  }
  Quad QValue(const Outcomes& outcomes, const Quads& values) const {
    Quad total = 0;
    Quad sum = 0;
    for (const samples::Outcome& outcome : outcomes) {
      const bool arrives = outcome.terminated && IsGoal(outcome.next);
      const Quad paid = counts_arrival ? Quad{arrives ? 1.0 : 0.0} : Quad{outcome.reward};
      sum +=
          outcome.probability * (paid + (outcome.terminated ? 0 : discount * values[outcome.next]));
      total += outcome.probability;
    }
    return sum / total;
  }

  Quads Backup(const ChoiceVector& choice, const Quads& values) const {
    Quads backed(values.size());
    for (StateId state = 0; state < values.size(); ++state) {
      backed[state] =
          Stops(state) ? AtStop(state) : QValue(Chosen(table, state, choice[state]), values);
    }
    return backed;
  }

  // The backup is affine, so its matrix can be read off unit vectors.
  Quads FixedPoint(const ChoiceVector& choice) const {
    const size_t size = table.states.size();
    Quads x = Backup(choice, Quads(size, 0));
    std::vector<Quads> matrix(size, Quads(size));
    for (size_t column = 0; column < size; ++column) {
      Quads unit(size, 0);
      unit[column] = 1;
      const Quads image = Backup(choice, unit);
      for (size_t row = 0; row < size; ++row)
        matrix[row][column] = unit[row] - (image[row] - x[row]);
    }
    for (size_t pivot = 0; pivot < size; ++pivot) {
      for (size_t row = 0; row < size; ++row) {
        if (row == pivot) continue;
        const Quad factor = matrix[row][pivot] / matrix[pivot][pivot];
        for (size_t column = 0; column < size; ++column) {
          matrix[row][column] -= factor * matrix[pivot][column];
        }
        x[row] -= factor * x[pivot];
      }
    }
    for (size_t row = 0; row < size; ++row) x[row] /= matrix[row][row];
    return x;
  }
};

Reading Read(const samples::Table& table, const Criterion& criterion) {
  const bool limit = !criterion.horizon && criterion.discount.value_or(1) == 1;
  return {table, limit ? 1 - Quad{1e-20} : Quad{criterion.discount.value_or(1)},
          criterion.reach + criterion.until, !criterion.reach.empty()};
}

// With no policy, takes the best choices.
std::vector<double> Induce(const samples::Table& table, const Criterion& criterion,
                           const ChoiceVector* first, const StageChanges& later) {
  const Reading reading = Read(table, criterion);
  Quads values(table.states.size(), 0);
  for (StateId state = 0; state < values.size(); ++state) {
    if (!criterion.final_values.empty()) values[state] = criterion.final_values[state];
    if (reading.Stops(state)) values[state] = reading.AtStop(state);
  }
  for (uint32_t stage = *criterion.horizon; stage-- > 0;) {
    const Quads after = values;
    for (StateId state = 0; state < values.size(); ++state) {
      if (reading.Stops(state)) continue;
      for (int32_t choice = 0; choice < std::ssize(table.states[state]); ++choice) {
        const Quad q = reading.QValue(Chosen(table, state, choice), after);
        const bool take = first != nullptr
                              ? choice == later.ChoiceAt(state, stage, (*first)[state])
                              : choice == 0 || criterion.sign() * (q - values[state]) > 0;
        if (take) values[state] = q;
      }
    }
  }
  return {values.begin(), values.end()};
}

}  // namespace

std::vector<double> Earned(const samples::Table& table, const Criterion& criterion,
                           const ChoiceVector& choice, const StageChanges& later) {
  if (criterion.horizon) return Induce(table, criterion, &choice, later);
  Reading reading = Read(table, criterion);
  const Quads values = reading.FixedPoint(choice);
  reading.counts_arrival = true;
  const Quads arrivals =
      criterion.until.empty() ? Quads(values.size(), 1) : reading.FixedPoint(choice);
  std::vector<double> earned;
  for (size_t state = 0; state < values.size(); ++state) {
    const auto value = static_cast<double>(values[state]);
    earned.push_back(criterion.average             ? value * 1e-20
                     : arrivals[state] < 1 - 1e-10 ? kEndless
                     : Size(values[state]) > 1e9   ? value * kEndless
                                                   : value);
  }
  return earned;
}

std::vector<double> Best(const samples::Table& table, const Criterion& criterion) {
  if (criterion.horizon) return Induce(table, criterion, nullptr, {});
  const size_t size = table.states.size();
  std::vector<double> best(size, -criterion.sign() * kEndless);
  ChoiceVector choice(size, 0);
  for (size_t carried = 0; carried < size;) {
    const std::vector<double> earned = Earned(table, criterion, choice);
    for (size_t state = 0; state < size; ++state) {
      if (criterion.sign() * earned[state] > criterion.sign() * best[state])
        best[state] = earned[state];
    }
    for (carried = 0; carried < size && ++choice[carried] >= std::ssize(table.states[carried]);) {
      choice[carried++] = 0;
    }
  }
  return best;
}

std::vector<double> BySweeps(const samples::Table& table, double discount,
                             const ChoiceVector* choice) {
  const size_t size = table.states.size();
  std::vector<long double> values(size, 0);
  const auto update = [&](StateId state) {
    long double best = table.states[state].empty() ? TerminalValue(table, state) : -kEndless;
    int32_t number = 0;
    for (const auto& [action, outcomes] : table.states[state]) {
      if (choice != nullptr && number++ != (*choice)[state]) continue;
      long double q = 0;
      for (const samples::Outcome& outcome : outcomes) {
        q += outcome.probability * (outcome.reward + (discount * values[outcome.next]));
      }
      best = std::max(best, q);
    }
    return std::abs(best - std::exchange(values[state], best));
  };
  for (long double moved = 1; moved > 1e-13;) {
    moved = 0;
    for (size_t state = 0; state < size; ++state) moved = std::max(moved, update(state));
    for (size_t state = size; state-- > 0;) moved = std::max(moved, update(state));
  }
  return {values.begin(), values.end()};
}

}  // namespace bellman::reference
