#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "server/solve/problem.h"

namespace bellman {

// Some states' choices, copied into the form that Gauss-Seidel sweeps run fastest on: self-loops
// divided out, states of known value folded into a constant, and four choices side by side over
// the next states that they share, so that a sweep needs no gathers.
class Panel {
 public:
  static constexpr uint32_t kLanes = 4;
  using Lanes = std::array<double, kLanes>;  // one number for each of four choices

  // Four choices of one state. Those that do not exist have a constant of minus infinity.
  struct Group {
    Lanes constant;
    uint32_t slots;  // the unknowns that they read, padded to a multiple of kLanes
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
  // A place in a panel. The states added between two marks are swept together.
  struct Mark {
    size_t group = 0;
    size_t slot = 0;
    size_t known = 0;
  };

  void Clear() { end_ = {}; }
  Mark end() const { return end_; }
  // Reads no values but terminal ones, so it can run ahead of the sweeps, on another thread.
  void Add(const Problem& problem, std::span<const StateId> states, const Unknowns& unknowns);

  // Takes in the values of the states that are not unknowns. Call it once, before sweeping.
  void Fold(Mark from, Mark to, const Values& values);
  // Updates each state in turn, in place: the first is at x[first].
  Movement Sweep(Mark from, Mark to, double* x, uint32_t first) const;

  // The unknowns that the panel reads, with repeats.
  std::span<const uint32_t> positions() const { return {position_.data(), end_.slot}; }
  // How far before itself a typical group reads, if the panel's first state is at x[first].
  double TypicalStride(uint32_t first) const;

 private:
  class Builder;
  struct Known {
    Lanes weight;
    uint32_t group;
    StateId state;
  };

  // For merging one group's entries into columns.
  struct Scratch {
    struct Recent {
      uint64_t column;  // counted over all groups
      StateId state;
    };

    Buffer<Lanes> merged;                 // by column; all but the first are 0 between groups
    Buffer<StateId> next;                 // by column
    Buffer<uint32_t> column;              // by entry
    std::array<Recent, 128> recent = {};  // by a state's low bits
    uint64_t columns_given = 0;
  };

  Mark end_;
  Scratch scratch_;
  Buffer<Group> groups_;
  Buffer<uint32_t> position_;  // by slot
  Buffer<Lanes> weight_;       // by slot
  Buffer<Known> known_;
};

}  // namespace bellman
