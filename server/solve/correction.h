#pragma once

#include "server/linear/sliced_chain.h"
#include "server/solve/iterate.h"

namespace bellman {

// Sweeps under an iterate's greedy policy. They work on the change to its values, which single
// precision can hold however large the values are.
class Correction {
 public:
  // After Greedy. The iterate must outlive it, and SlicedChain::Bytes must allow its model.
  explicit Correction(Iterate& iterate);

  // Starts from the iterate's backup, whose span must be positive and finite.
  void Begin();
  // Returns the span of the last sweep's change.
  double Sweep(int count);
  // The span below which rounding hides what sweeps do; on long rows, some times more.
  double Noise() const;
  // Gives the iterate the values that the sweeps have reached.
  void Apply();

 private:
  Iterate& iterate_;
  SlicedChain chain_;
  bool endless_;  // so that a change shared by all states can be kept apart
  // The backup changed a value by level_ + unit_ * residual_.
  double level_ = 0;
  double unit_ = 0;
  double levels_ = 0;  // how many times level_ the sweeps have added
  Buffer<float> residual_;
  Buffer<float> change_;
  Buffer<float> next_change_;
};

}  // namespace bellman
