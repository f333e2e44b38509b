#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/base/control.h"
#include "server/linear/aggregation.h"
#include "server/linear/system.h"

namespace bellman {

// Solves a series of similar systems of one size. If multigrid converges too slowly it moves to
// sparse LU, where that is allowed, and stays there.
class LinearSolver {
 public:
  enum class Stage : uint8_t { kMultigrid, kSparseLu };

  // Systems up to this size are solved by dense elimination, unless sparse LU comes first.
  static constexpr uint32_t kDenseSize = 128;

  // `granted` is the memory that solvers before this one reserved and no longer use; it is kept
  // up to date.
  LinearSolver(const Control& control, Stage first, Stage last, uint64_t* granted = nullptr)
      : control_(control), stage_(first), last_(last), shared_grant_(granted) {}

  // An x whose residual is nowhere over `target`, or as near as rounding allows. Empty if the last
  // stage fails, memory is refused or time runs out.
  std::optional<Vector> Solve(const LinearSystem& system, const Vector& right_side, double target);

  // Whether the last system was left unsolved.
  bool failed() const { return failed_; }
  // What solved the last system, in words.
  std::string_view method() const { return method_; }

 private:
  bool HasMemory(uint64_t bytes);
  std::optional<Vector> Try(const LinearSystem& system, const Vector& right_side, double target);
  std::optional<Vector> ByStages(const LinearSystem& system, const Vector& right_side,
                                 double target);
  bool Iterate(const LinearSystem& system, Vector& x, Vector& residual, double target);

  const Control& control_;
  Stage stage_;
  Stage last_;
  uint64_t* shared_grant_;
  uint64_t own_grant_ = 0;
  std::optional<Buffer<uint32_t>> order_;  // the first system's LocalOrder
  std::vector<Aggregates> groups_;
  bool failed_ = false;
  std::string_view method_;
};

}  // namespace bellman
