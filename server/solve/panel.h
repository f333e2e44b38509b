#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "server/solve/problem.h"

namespace bellman {

// A few states' choices, copied into the form that Gauss-Seidel sweeps run fastest on: self-loops
// divided out, states of known value folded into a constant, and four choices side by side over
// the next states that they share, so that a sweep needs no gathers.
class Panel {
 public:
  static constexpr uint32_t kLanes = 4;

  // The weights of four choices on four next states.
  struct Square {
    std::array<uint32_t, kLanes> position;
    std::array<std::array<double, kLanes>, kLanes> weight;  // by next state, then choice
  };
  // Four choices of one state. Those that do not exist have a constant of minus infinity.
  struct Group {
    std::array<double, kLanes> constant;
    uint32_t squares;
    bool ends_state;
  };
  // What a sweep did to the values.
  struct Movement {
    double largest = 0;
    double sum = 0;
  };

  // The states whose values are being sought, and where in the swept vector each is kept: state s
  // is at position[s] - first, if that is below `count`.
  struct Unknowns {
    const uint32_t* position;
    uint32_t first;
    uint32_t count;
  };

  // Replaces the contents by `states`. Those outside `unknowns` are worth `known`.
  void Assign(const Problem& problem, std::span<const StateId> states, const Unknowns& unknowns,
              const Values& known);

  // Updates each state in turn, in place: the first is at x[first].
  Movement Sweep(double* x, uint32_t first) const;

  std::span<const Square> squares() const { return squares_; }
  bool empty() const { return groups_.empty(); }

 private:
  void AddGroup(const Problem& problem, StateId state, const Choices& choices, uint32_t first,
                const Unknowns& unknowns, const Values& known);

  Buffer<Group> groups_;
  Buffer<Square> squares_;
  // Where in squares_ a position was last put, by its low bits. Checked before use.
  std::array<uint32_t, 256> recent_slot_ = {};
};

}  // namespace bellman
