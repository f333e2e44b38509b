#include "tests/unit/solve/reference/families.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

namespace bellman::reference {
namespace {

using samples::Outcome;
using samples::Table;

double Uniform(std::mt19937& random) { return static_cast<double>(random()) / 0x1p32; }

std::vector<Outcome> Normalized(std::vector<Outcome> outcomes) {
  double total = 0;
  for (const Outcome& outcome : outcomes) total += outcome.probability;
  for (Outcome& outcome : outcomes) outcome.probability /= total;
  return outcomes;
}

Table Empty(size_t states) {
  Table table;
  table.states.resize(states);
  return table;
}

// The cell one step up, right, down or left, or the same cell at an edge.
StateId Neighbour(StateId cell, StateId side, uint32_t direction) {
  const std::array<bool, 4> open = {cell >= side, cell % side + 1 < side, cell + side < side * side,
                                    cell % side > 0};
  const std::array<StateId, 4> beyond = {cell - side, cell + 1, cell + side, cell - 1};
  return open[direction % 4] ? beyond[direction % 4] : cell;
}

// Marked cells are terminal: walls, which turn a move back, or else holes.
Table Slippery(std::mt19937& random, StateId side, double slip, double step, bool walls) {
  Table table = Empty(size_t{side} * side);
  std::vector<bool> marked(table.states.size());
  for (StateId cell = 1; cell < marked.size(); ++cell) {
    marked[cell] = walls ? cell / side % 3 == 2 && cell % 2 == 1 : Uniform(random) < 0.06;
  }
  table.terminal_values[0] = 1;
  for (StateId cell = 1; cell < marked.size(); ++cell) {
    for (uint32_t action = 0; action < 4 && !marked[cell]; ++action) {
      const double cost = step * (1 + (Uniform(random) / 4));
      for (const uint32_t turn : {0, 1, 3}) {
        const StateId next = Neighbour(cell, side, action + turn);
        table.states[cell][action].push_back(
            {walls && marked[next] ? cell : next, turn == 0 ? 1 - slip : slip / 2, cost});
      }
    }
  }
  return table;
}

Table TinyWith(uint32_t rewards, std::mt19937& random, StateId most) {
  const std::vector<std::vector<double>> palettes = {
      {0, 0, 0, 1}, {0, 0, -1, -2}, {-1, -2, -5}, {}};
  const std::vector<double>& palette = palettes[rewards % palettes.size()];
  const auto reward = [&] {
    if (!palette.empty()) return palette[random() % palette.size()];
    return random() % 2 == 0 ? 0 : (13 * Uniform(random)) - 9;
  };
  Table table = Empty(2 + (random() % (most - 1)));
  const size_t size = table.states.size();
  table.labels["goal"] = {static_cast<StateId>(random() % size)};
  for (StateId state = 0; state < size; ++state) {
    const uint32_t actions = state > 0 && random() % 5 == 0 ? 0 : 1 + (random() % 3);
    if (actions == 0) table.terminal_values[state] = reward();
    for (uint32_t action = 0; action < actions; ++action) {
      std::vector<Outcome> outcomes(1 + (random() % 3));
      for (Outcome& outcome : outcomes) {
        outcome = {static_cast<StateId>(random() % size),
                   std::array{1.0, 1.0, 2.0, 7.0}[random() % 4], reward(), random() % 20 == 0};
      }
      table.states[state][action] = Normalized(outcomes);
    }
  }
  return table;
}

}  // namespace

Table Tiny(std::mt19937& random, StateId most) { return TinyWith(random(), random, most); }

Table Patchwork(std::mt19937& random, StateId states) {
  const uint32_t rewards = random();
  const uint32_t leaks = 2 + (random() % 6);
  const uint32_t back = random() % 12;
  Table table;
  while (table.states.size() < states) {
    const auto offset = static_cast<StateId>(table.states.size());
    Table patch = TinyWith(rewards, random, 8);
    for (const auto& [state, value] : patch.terminal_values)
      table.terminal_values[offset + state] = value;
    if (offset == 0 || random() % 8 == 0) table.labels["goal"].push_back(offset);
    for (auto& choices : patch.states) {
      for (auto& [action, outcomes] : choices) {
        for (Outcome& outcome : outcomes) {
          outcome.next += offset;
          if (random() % leaks != 0) continue;
          const auto jump = static_cast<int64_t>(random() % (12 + back)) - back;
          outcome.next =
              static_cast<StateId>(std::clamp<int64_t>(outcome.next + jump, 0, states - 1));
        }
      }
      table.states.push_back(choices);
    }
  }
  return table;
}

Table Scattered(std::mt19937& random, StateId states) {
  Table table = Empty(states);
  for (auto& choices : table.states) {
    for (uint32_t action = 0; action < 6; ++action) {
      const double reward = Uniform(random);
      std::vector<Outcome> outcomes(5);
      for (Outcome& outcome : outcomes) {
        outcome = {static_cast<StateId>(random() % states), 0.1 + Uniform(random), reward};
      }
      choices[action] = Normalized(outcomes);
    }
  }
  return table;
}

Table Stages(std::mt19937& random, StateId stages) {
  constexpr StateId kWidth = 12;
  Table table = Empty(size_t{stages} * kWidth);
  for (StateId state = 0; state < (stages - 1) * kWidth; ++state) {
    for (uint32_t action = 0, actions = 1 + (random() % 6); action < actions; ++action) {
      const double reward = Uniform(random) - 0.7;
      std::vector<Outcome> outcomes;
      for (const StateId ahead : {0, 0, 0, 1}) {
        const auto next =
            static_cast<StateId>(((state / kWidth + ahead) * kWidth) + (random() % kWidth));
        outcomes.push_back({next, 0.1 + Uniform(random), reward});
      }
      table.states[state][action] = Normalized(outcomes);
    }
  }
  return table;
}

Table Floor(std::mt19937& random, StateId side) { return Slippery(random, side, 0.2, -1, true); }

Table Camp(std::mt19937& random, StateId side) {
  Table table = Slippery(random, side, 0.2, 0, true);
  table.terminal_values.clear();
  table.states[0][0] = {{0, 0.9, 1}, {1, 0.1, 1}};
  for (auto& choices : table.states) {
    if (choices.empty()) choices[0] = {{1}};
  }
  return table;
}

Table Lake(std::mt19937& random, StateId side) { return Slippery(random, side, 2.0 / 3, 0, false); }

Table Diffusion(std::mt19937& random, StateId side) {
  Table table = Empty(size_t{side} * side);
  for (StateId cell = 0; cell < table.states.size(); ++cell) {
    for (uint32_t push = 0; push < 3; ++push) {
      const double reward =
          -(static_cast<double>(cell) / side / side) - (0.1 * push * Uniform(random));
      std::vector<Outcome> outcomes = {{cell, 2, reward}};
      for (uint32_t direction = 0; direction < 4; ++direction) {
        outcomes.push_back(
            {Neighbour(cell, side, direction), direction == 0 ? 1 + (0.1 * push) : 1, reward});
      }
      table.states[cell][push] = Normalized(outcomes);
    }
  }
  return table;
}

Table Current(std::mt19937& random, StateId side) {
  Table table = Empty(side * side);
  for (StateId state = 1; state < side * side; ++state) {
    const StateId ahead = (state + side) % (side * side) / side * side;
    const StateId lane = state % side;
    const double cost = 1 + Uniform(random);
    for (const StateId shift : {0, 1}) {
      const StateId next = ahead + (lane == 0 ? shift : std::min(lane - 1 + shift, side - 2));
      const StateId other = next == 0 ? 0 : next + 1;
      table.states[state][shift] = {{next, 0.75, -cost}, {other, 0.25, -cost}};
    }
  }
  return table;
}

Table Stock(std::mt19937& random, StateId levels) {
  constexpr StateId kMostDemand = 14;
  const double fixed_cost = 30 + Uniform(random);
  Table table = Empty(levels);
  for (StateId stock = 0; stock < levels; ++stock) {
    for (StateId order = 0; order <= 60 && stock + order < levels; order += 6) {
      const StateId held = stock + order;
      const double reward = std::min(held, 7U) * 4.0 - (order > 0 ? fixed_cost : 0) - (0.02 * held);
      std::vector<Outcome> outcomes;
      for (StateId demand = kMostDemand; demand > 0; --demand) {
        outcomes.push_back({held - std::min(held, demand), demand == 7 ? 40.0 : 1.0, reward});
      }
      table.states[stock][order] = Normalized(outcomes);
    }
  }
  return table;
}

Table Renumbered(const Table& table, const std::vector<StateId>& image) {
  Table moved = Empty(table.states.size());
  for (StateId state = 0; state < image.size(); ++state) {
    for (auto& [action, outcomes] : moved.states[image[state]] = table.states[state]) {
      for (Outcome& outcome : outcomes) outcome.next = image[outcome.next];
    }
  }
  for (const auto& [state, value] : table.terminal_values)
    moved.terminal_values[image[state]] = value;
  for (const auto& [label, states] : table.labels) {
    for (const StateId state : states) moved.labels[label].push_back(image[state]);
  }
  return moved;
}

std::vector<StateId> RandomNumbering(std::mt19937& random, size_t states) {
  std::vector<StateId> image(states);
  std::iota(image.begin(), image.end(), 0);
  std::ranges::shuffle(image, random);
  return image;
}

}  // namespace bellman::reference
