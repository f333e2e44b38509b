#pragma once

#include <cstdint>
#include <optional>

#include "server/base/control.h"
#include "server/linear/system.h"

namespace bellman {

// Enough work to eliminate any small chain, and a long thin one.
inline uint64_t ModestWork(const LinearSystem& chain) {
  return chain.size() <= 128 ? UINT64_MAX : 32 * chain.weight.size();
}

// A chain's states eliminated in order, as Grassmann, Taksar and Heyman do. That never subtracts,
// so even the rarest states come out right.
class Elimination {
 public:
  // Gives up once it is clear that it would take over `most_work` multiplications, or if time or
  // memory runs out. `granted` is as for Control::TryReserveUpTo. Moves that are under `negligible`
  // of their row are left out, which keeps the factors sparse and makes them approximate.
  static std::optional<Elimination> Of(const LinearSystem& chain, uint64_t most_work,
                                       const Control& control, uint64_t& granted,
                                       double negligible = 0);

  // These replace a right-hand side by the solution, for a chain that leaks.
  void Solve(Vector& x) const;
  void SolveTransposed(Vector& x) const;

  // The stationary distribution, up to a factor, of an irreducible chain with no leaks.
  Vector Shares() const;

 private:
  class Reducer;

  LinearSystem back_;    // each row's flow into earlier states
  LinearSystem onward_;  // where it goes, given that it leaks or moves on to a later one
  Vector pivot_;         // the chance that it does
};

}  // namespace bellman
