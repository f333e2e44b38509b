#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/base/buffer.h"
#include "server/model/mdp.h"
#include "server/model/policy.h"

namespace bellman {

// A policy's discounted transition matrix in single precision, with the rows of eight states side
// by side. A sweep costs a third of an exact one or less and is good to six digits, which is enough
// for a correction to values. The model must outlive it.
class SlicedChain {
 public:
  static constexpr uint32_t kLanes = 8;
  struct Range {
    float lowest;
    float highest;
  };

  // The memory that it takes for typical rows, with three vectors. Empty where it would gain
  // nothing: a few rows are so long that most of it would be padding, rows are long runs, which
  // need no indices, or many states share a row, which an exact sweep multiplies only once.
  static std::optional<uint64_t> Bytes(const Mdp& mdp);

  SlicedChain(const Mdp& mdp, double discount);

  // The length of the vectors. Entries from the end state on must be 0, and stay so.
  size_t vector_size() const { return size_t{mdp_.end()} + kLanes; }

  // Rewrites the rows of the states whose choice has changed since the last call.
  void Follow(const ChoiceVector& choice);

  // after = paid + this * before. `change`, if set, receives the range of after - before.
  void Sweep(const float* paid, const float* before, float* after, Range* change);

 private:
  // Consecutive states of one block, swept by one task. Eight rows make a slice, which has as
  // many slots for each as the longest needs. A slot is a next state, and the weights of `run`
  // states from it on.
  struct Part {
    StateId first;
    uint32_t states;
    uint32_t run = 1;  // 2 where next states come in adjacent pairs, as from interpolation
    Buffer<uint16_t> rank = {};  // of each state's row, where uneven rows are sorted by length
    Buffer<size_t> begin = {};   // of each slice, in slots
    Buffer<StateId> next = {};
    Buffer<float> weight = {};
    Range change = {};
  };

  void Follow(Part& part, const ChoiceVector& choice);
  static void Sweep(const Part& part, const float* paid, const float* before, float* after);
  static void LayOut(Part& part, std::span<const Row> rows);
  // Returns false, and leaves the lane spoilt, if the row does not fit.
  bool Write(Part& part, uint32_t place, Row row) const;

  const Mdp& mdp_;
  double discount_;
  bool threaded_ = false;
  std::vector<Part> parts_;
  ChoiceVector followed_;
};

}  // namespace bellman
